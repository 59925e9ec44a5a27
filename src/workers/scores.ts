/** Scores that a model writes as one letter each, so that the probabilities of a single token give a finer value. */
import type { Reading } from "./reply.js";
import type { WrittenToken } from "./worker.js";

/** Best first. */
const SCALE = "ABCDEFGHIJKLMNOPQRST";
/** A letter that stands alone, so that "I cannot say" is no score. */
const WRITTEN = /^([\s*]*)([A-T])[*. \t]*(?:<|\r?\n|$)/i;
/** Tokenizers join the letter to the end of its tag, to a space or to the start of the closing tag. */
const LETTER_TOKEN = /^[>\s*]*([A-T])[*.\s]*(?:<\/?)?$/i;

/** The name "" stands for a single score. */
function scoreTag(name: string): string {
  return name === "" ? "score" : `score_${name}`;
}

export function scoreRule(names: string[]): string {
  const tags = names.map(scoreTag).map((tag) => `<${tag}>LETTER</${tag}>`);
  const scale = "Each LETTER is one letter from A (best) through J (middling) to T (worst).";
  return ["Reason briefly, then end your reply with:", ...tags, scale].join("\n");
}

/** The inverse of `scoreRule`: the tags that a prompt asks for. */
export function scoreTagsIn(prompt: string): string[] {
  return [...new Set(prompt.match(/(?<=^<)score[^<>\n]*(?=>LETTER<\/)/gm))];
}

/** Gives a map from each name to a score from 0 to 1, or for a single score the number. */
export function readScores(text: string, tokens: WrittenToken[] | undefined, names: string[]): Reading {
  const scores: [string, number][] = [];
  for (const name of names) {
    const tag = scoreTag(name);
    const written = letterAfter(text, tag);
    if (written === undefined) {
      const reason = `The reply has no readable score: it must end with one letter from A to T in <${tag}></${tag}>.`;
      return { kind: "unusable", reason, text };
    }
    scores.push([name, expectedScore(tokens ?? [], tag, written.letter) ?? scoreOf(written.letter)]);
  }
  const [first] = scores;
  return { kind: "answer", output: first?.[0] === "" ? first[1] : Object.fromEntries(scores) };
}

/** Only the last tag counts: an earlier one may be a draft, or a quote from what is being judged. */
function letterAfter(text: string, tag: string): { letter: string; at: number } | undefined {
  const opening = asciiLower(`<${tag}>`);
  const found = asciiLower(text).lastIndexOf(opening);
  const end = found + opening.length;
  const [, padding = "", letter] = (found >= 0 && WRITTEN.exec(text.slice(end))) || [];
  return letter === undefined ? undefined : { letter, at: end + padding.length };
}

/** Undefined unless the tokens show the same letter as the text, in a token of its own. */
function expectedScore(tokens: WrittenToken[], tag: string, letter: string): number | undefined {
  const spelled = letterAfter(tokens.map(({ text }) => text).join(""), tag);
  const token = spelled?.letter === letter ? tokenAt(tokens, spelled.at) : undefined;
  if (token === undefined || !LETTER_TOKEN.test(token.text)) return undefined;
  // A sampled token need not be among the likeliest, and must not count twice if it is.
  const choices = new Map([token, ...token.alternatives].map(({ text, probability }) => [text, probability]));
  let [mass, sum] = [0, 0];
  for (const [text, probability] of choices) {
    const choice = LETTER_TOKEN.exec(text)?.[1];
    if (choice === undefined || !(probability > 0 && probability <= 1)) continue;
    mass += probability;
    sum += probability * scoreOf(choice);
  }
  return mass > 0 ? sum / mass : undefined;
}

function tokenAt(tokens: WrittenToken[], offset: number): WrittenToken | undefined {
  let end = 0;
  for (const token of tokens) {
    end += token.text.length;
    if (end > offset) return token;
  }
  return undefined;
}

function scoreOf(letter: string): number {
  return 1 - SCALE.indexOf(letter.toUpperCase()) / (SCALE.length - 1);
}

/** Lowering other letters can change a text's length, and so its offsets. */
function asciiLower(text: string): string {
  return text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}
