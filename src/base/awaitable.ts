/**
 * A value that is nearly always at hand, and now and then has to be read. Going through a promise for each would be a
 * fifth of the cost of a quick step.
 */
export type Awaitable<T> = T | Promise<T>;

export function andThen<T, U>(value: Awaitable<T>, next: (value: T) => Awaitable<U>): Awaitable<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}
