import { readFile } from "node:fs/promises";

export async function action({ promptText }) {
  const stock = JSON.parse(await readFile("stock.json", "utf8"));
  if (!Object.hasOwn(stock, promptText)) throw new Error(`There are no ${promptText} in stock.json.`);
  return stock[promptText];
}
