// `node agent.mjs SDK`: an agent with one tool, as each SDK's user would write it. It sets no address.
const task = { role: "user", content: "Scan the north shelf." };
const schema = { type: "object", properties: { shelf: { type: "string" } } };
const scan = ({ shelf }) => shelf.toUpperCase();

async function withAi(model) {
  const { streamText, jsonSchema, stepCountIs } = await import("ai");
  const tools = { scan: { inputSchema: jsonSchema(schema), execute: async (input) => scan(input) } };
  return streamText({ model, tools, messages: [task], stopWhen: stepCountIs(3) }).text;
}

const agents = {
  async openai() {
    const client = new (await import("openai")).default();
    const tools = [{ type: "function", function: { name: "scan", parameters: schema, function: scan, parse: JSON.parse } }];
    return client.chat.completions.runTools({ model: "m", messages: [task], tools, stream: true }).finalContent();
  },
  async anthropic() {
    const client = new (await import("@anthropic-ai/sdk")).default();
    const request = { model: "m", max_tokens: 99, messages: [task], tools: [{ name: "scan", input_schema: schema }] };
    const { content } = await client.messages.stream(request).finalMessage();
    const result = { type: "tool_result", tool_use_id: content[0].id, content: scan(content[0].input) };
    request.messages.push({ role: "assistant", content }, { role: "user", content: [result] });
    return client.messages.stream(request).finalText();
  },
  "ai-openai": async () => withAi((await import("@ai-sdk/openai")).openai.chat("m")),
  "ai-anthropic": async () => withAi((await import("@ai-sdk/anthropic")).anthropic("m")),
  async impatient() {
    const client = new (await import("openai")).default({ timeout: 1000, maxRetries: 20 });
    return (await client.chat.completions.create({ model: "m", messages: [task] })).choices[0].message.content;
  },
};
console.log(await agents[process.argv[2]]());
