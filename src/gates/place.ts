/** Places inside a JSON value, spelled like `lines[0].amount`. The whole value is at "". */

export function placeOf(parent: string, key: string | number): string {
  if (typeof key === "number") return `${parent}[${key}]`;
  if (!/^[^.[\]]+$/.test(key)) return `${parent}[${JSON.stringify(key)}]`;
  return parent === "" ? key : `${parent}.${key}`;
}

/** The place of the outermost list that holds this place, or the place itself if no list does. */
export function outermostList(place: string): string {
  return /^(?:\["(?:[^"\\]|\\.)*"\]|[^[])*/.exec(place)?.[0] ?? place;
}

const NAME_CHARACTERS = 80;

/** A place as the subject of a sentence. It is bounded because a worker chooses the keys. */
export function describePlace(place: string): string {
  if (place === "") return "The answer";
  return place.length > NAME_CHARACTERS ? `${place.slice(0, NAME_CHARACTERS)}…` : place;
}
