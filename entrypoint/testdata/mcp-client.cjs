// Calls each tool of the exec service with the official MCP client, and prints its instructions.
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(url, token) {
  const client = new Client({ name: "test", version: "1" });
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } });
  await client.connect(transport);
  assert.equal(transport.sessionId, undefined);
  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name).sort(), ["exec", "exec_kill", "exec_list", "exec_status"]);

  async function call(name, args, isError = false) {
    const result = await client.callTool({ name, arguments: args });
    assert.equal(result.isError ?? false, isError, JSON.stringify(result));
    assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
    return result.structuredContent;
  }
  assert.equal((await call("exec", { mode: "python", script: "import os; print(os.environ['A'])", env: { A: "b" } })).stdout.content, "b\n");
  assert.equal((await call("exec", { script: "exit 3" }, true)).exitCode, 3);
  const { taskId } = await call("exec", { script: "sleep 1h", foregroundWaitMs: 0 });
  assert.equal((await call("exec_status", { taskId })).status, "running");
  assert.deepEqual((await call("exec_list", { status: "running" })).tasks.map((task) => task.taskId), [taskId]);
  assert.equal((await call("exec_kill", { taskId })).result.signal, "terminated");
  assert.equal((await call("exec_list")).tasks[0].status, "completed");

  for (const [name, args, reason] of [
    ["exec_status", { taskId: "t1" }, /no such task/],
    ["exec", { script: "true", cwd: "here" }, /absolute/],
    ["exec", { command: "true" }, /command|script/],
  ]) {
    const result = await client.callTool({ name, arguments: args });
    assert.ok(result.isError);
    assert.match(result.content[0].text, reason);
  }
  console.log(client.getInstructions());
  await client.close();
}

main(...process.argv.slice(2));
