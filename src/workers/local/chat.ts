import type { ChatHistoryItem, ChatWrapper, LlamaModel, Token } from "node-llama-cpp";
import type { Message } from "../worker.js";
import type { Library } from "./runtime.js";

/** Gives the prompt for a reply that starts with `begin`. */
export type Encoder = (messages: Message[], begin?: string) => Token[];

/**
 * Lays messages out by the model's own chat template. The template and the messages are tokenized apart, so a message
 * that spells a special token stays text.
 */
export function chatEncoder(library: Library, model: LlamaModel): Encoder {
  const wrapper = ownTemplate(library, model) ?? library.resolveChatWrapper(model);
  return (messages, begin = "") => {
    const chatHistory: ChatHistoryItem[] = [...messages.map(asTurn), { type: "model", response: [] }];
    // The start is added after the template has run, since some templates trim a turn's white space.
    const { contextText } = wrapper.generateContextState({ chatHistory });
    const tokens = library.LlamaText(contextText, begin).tokenize(model.tokenizer);
    const { bos, shouldPrependBosToken } = model.tokens;
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  };
}

/** Undefined if the file has no template or one that cannot be run; the library then goes by the model's family. */
function ownTemplate(library: Library, model: LlamaModel): ChatWrapper | undefined {
  const template = model.fileInfo.metadata.tokenizer?.chat_template;
  if (!template) return undefined;
  try {
    return new library.JinjaTemplateChatWrapper({ template, tokenizer: model.tokenizer, reasoning: false });
  } catch {
    return undefined;
  }
}

function asTurn({ role, content }: Message): ChatHistoryItem {
  return role === "assistant" ? { type: "model", response: [content] } : { type: role, text: content };
}
