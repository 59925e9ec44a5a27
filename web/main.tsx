import { render, type VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { connect, report } from "./api.js";
import { Keys, listenToKeys, switchTheme } from "./keys.js";
import { linkTo, type Place, RUNS, stepLink, usePlace } from "./place.js";
import { RunPage } from "./run.js";
import { RunsPage } from "./runs.js";
import { dateText } from "./words.js";

/** The links that lead down to a place: `a[3].b@2` lies under `a`, `a[3]` and `a[3].b`. */
function crumbsOf({ run, view, query }: Place): [label: string, link: string][] {
  const crumbs: [string, string][] = report ? [] : [["Runs", RUNS]];
  if (run) crumbs.push([run, linkTo(run)]);
  let path = "";
  for (const part of (view === "step" && query.path?.match(/\[[^\]]*\]|@\d+\.[^.[@]+|[.@]?[^.[@]+/g)) || []) {
    path += part;
    crumbs.push([part.replace(/^\.|^\[|\]$/g, ""), stepLink(run as string, path)]);
  }
  if (run && view && view !== "step") crumbs.push([view, linkTo(run, view)]);
  return crumbs;
}

function App(): VNode {
  const place = usePlace();
  const [linked, setLinked] = useState<boolean>();
  useLayoutEffect(() => connect(setLinked), []);
  const crumbs = crumbsOf(place);
  return (
    <>
      <header class="top">
        <span class="brand">Belay</span>
        <nav aria-label="Where you are">
          {crumbs.map(([label, link], at) => (
            <a key={link} href={link} data-key={at === crumbs.length - 2 ? "u" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        {report && <span class="dim">Report of {dateText(report.at)}</span>}
        {linked !== undefined && <span class={`link ${linked ? "good" : "bad"}`}>{linked ? "live" : "offline"}</span>}
        <Keys />
        <button type="button" class="plain" data-key="t" onClick={switchTheme}>
          Theme
        </button>
      </header>
      <main>{place.run ? <RunPage key={place.run} id={place.run} place={place} /> : <RunsPage place={place} />}</main>
    </>
  );
}

listenToKeys();
render(<App />, document.body.appendChild(document.createElement("div")));
