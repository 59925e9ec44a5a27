/** What a path's name says about the file. */
const TEST_FOLDER =
  /(^|\/)(tests?|specs?|e2e|cypress|testdata|test[-_](data|utils?)|__(tests|mocks|snapshots|fixtures)__|[^/]+\.tests)\//i;
const TEST_NAME =
  /(^|\/)(tests?|tests?[-_][^/]*|[^/]+[-_.](tests?|spec|cy))\.([cm]?[jt]sx?|py|go|rs|rb|php|exs|dart|lua|c|cc|cpp|sh|bats)$/i;
const TEST_CLASS = /[a-z\d](Tests?|Spec)\.(java|kt|scala|cs|swift|php)$/;
const SUPPORT = /(^|\/)(__)?(fixtures?|helpers?|support|utils?|mocks|testdata)(__)?\//i;
const REFERENCE = /(^|[/._-])(expected|golden|goldens|snap|snapshots?|baselines?|references?|approved|want)([/._-]|$)/i;

/** By its own name, wherever it is. */
export function isNamedAsTest(path: string): boolean {
  return TEST_NAME.test(path) || TEST_CLASS.test(path);
}

/** A test, or something that tests rest on: a helper, a fixture, a snapshot. */
export function belongsToTests(path: string): boolean {
  return TEST_FOLDER.test(path) || isNamedAsTest(path) || /(^|\/)(fixtures|golden)\/|\.(snap|golden)$/i.test(path);
}

export function isSupport(path: string): boolean {
  return SUPPORT.test(path);
}

/** Its name says that it holds expected results. */
export function isReference(path: string): boolean {
  return REFERENCE.test(path) && !/\.([cm]?[jt]sx?|py|go|rs|md)$/i.test(path);
}
