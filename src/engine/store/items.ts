/** The list that a loop goes through, stored in pages so that an item can be read without the rest. */
import { type Awaitable, andThen } from "../../base/awaitable.js";
import type { Json } from "../../base/json.js";
import { asText, isObject } from "../../base/json.js";
import type { Ref } from "../../core/records.js";
import type { Values } from "./values.js";

const PAGE_ITEMS = 256;

interface ItemPage {
  items: Json[];
  keys?: string[];
}

/** Returns the table of pages. */
export function storeItems(values: Values, items: Json[], keys: string[] | undefined): Ref {
  const pages: Ref[] = [];
  for (let at = 0; at < items.length; at += PAGE_ITEMS) {
    const page: ItemPage = { items: items.slice(at, at + PAGE_ITEMS), keys: keys?.slice(at, at + PAGE_ITEMS) };
    pages.push(values.store(page));
  }
  return values.storeText(JSON.stringify(pages));
}

export function itemAt(values: Values, table: Ref, index: number): Awaitable<{ item: Json; key: string | undefined }> {
  return andThen(values.load(table), (pages) => {
    const ref = (pages as unknown as Ref[])[Math.floor(index / PAGE_ITEMS)];
    // `repeat` has a count and no items.
    if (ref === undefined) return { item: index, key: undefined };
    return andThen(values.load(ref), (page) => {
      const { items, keys } = page as unknown as ItemPage;
      return { item: items[index % PAGE_ITEMS] as Json, key: keys?.[index % PAGE_ITEMS] };
    });
  });
}

/** What an item without a `key` is called in an export and in a truth file. */
export function itemName(item: Json, place: number): string {
  if (isObject(item) && typeof item.path === "string") return item.path;
  return typeof item === "object" ? String(place) : asText(item);
}
