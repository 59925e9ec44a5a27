/** Remembers what `compute` gave, and forgets it all on reaching `most` texts. */
export function memoized<T extends object>(most: number, compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    let value = known.get(text);
    if (!value) {
      if (known.size >= most) known.clear();
      value = compute(text);
      known.set(text, value);
    }
    return value;
  };
}
