// A host written on Microsoft's JSON-RPC library: it pulls a task, and prints each wake.
const { spawn } = require("node:child_process");
const rpc = require("vscode-jsonrpc/node");

async function main() {
  const server = spawn("teamrpc", ["--stdio"], { stdio: ["pipe", "pipe", "inherit"] });
  const connection = rpc.createMessageConnection(
    new rpc.StreamMessageReader(server.stdout),
    new rpc.StreamMessageWriter(server.stdin),
  );
  const woken = new Promise((resolve) => connection.onNotification("team/wake", resolve));
  connection.listen();
  await connection.sendRequest("initialize", { capabilities: {}, initializationOptions: { identity: "node-host" } });
  await connection.sendRequest("team/listen", { mode: "wake" });
  console.log(JSON.stringify(await connection.sendRequest("team/next")));
  console.log(JSON.stringify(await woken));
  await connection.sendRequest("shutdown");
  await connection.sendNotification("exit");
  server.on("exit", (code) => process.exit(code));
}

main();
