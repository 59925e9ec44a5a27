/**
 * The built-in functions that reach the working folder or the journal, and so are kept from plans that a model wrote.
 * Journaled plans name them, so the names are fixed. The engine supplies them.
 */
export const SITE_FUNCTIONS = ["belay.draft", "belay.trouble", "belay.lesson"] as const;
