/** Each view has a link of its own, after the `#`. */
import { useEffect, useState } from "preact/hooks";
import { address, type Query } from "../src/ui/address.js";
import { report } from "./api.js";

export interface Place {
  run?: string;
  view?: string;
  query: Query;
}

export const RUNS = "#/";

export function linkTo(run: string, view?: string, query?: Query): string {
  return `#${address(view ? ["runs", run, view] : ["runs", run], query)}`;
}

export function stepLink(run: string, path: string, query?: Query): string {
  return linkTo(run, "step", { ...query, path });
}

function here(): Place {
  const [, run = report?.run, view, search] = /^#\/(?:runs\/([\w.-]+)(?:\/(\w+))?)?(\?.*)?$/.exec(location.hash) ?? [];
  return { run, view, query: Object.fromEntries(new URLSearchParams(search)) };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(here);
  useEffect(() => {
    const moved = (): void => {
      setPlace(here());
      scrollTo(0, 0);
    };
    addEventListener("hashchange", moved);
    return () => removeEventListener("hashchange", moved);
  }, []);
  return place;
}
