export function extension(name) {
  return name.substr(name.lastIndexOf(".") + 1);
}
