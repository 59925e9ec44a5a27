import type { ChatHistoryItem, ChatWrapper, LlamaModel, Token } from "node-llama-cpp";
import type { Message } from "../worker.js";
import type { Library } from "./runtime.js";

/**
 * Lays messages out by the model's own chat template. The template and the messages are tokenized apart, so a message
 * that spells a special token stays text.
 */
export function chatEncoder(library: Library, model: LlamaModel): (messages: Message[]) => Token[] {
  const wrapper = ownTemplate(library, model) ?? library.resolveChatWrapper(model);
  return (messages) => {
    const chatHistory: ChatHistoryItem[] = [...messages.map(asTurn), { type: "model", response: [] }];
    const tokens = wrapper.generateContextState({ chatHistory }).contextText.tokenize(model.tokenizer);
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
