export function month(isoDate) {
  return isoDate.substr(5, 2);
}
