const DIFF_CHARACTERS = 60_000;

/** The `with` of a step that judges the run's change. `otherwise` is an expression for what stands in for a long diff. */
export function shownChange(otherwise: string): { changed_files: string; diff: string } {
  return {
    changed_files: "branch.files",
    diff: `size(branch.diff) <= ${DIFF_CHARACTERS} ? branch.diff : ${otherwise}`,
  };
}
