// Queues a worker's WebSocket messages. Each call sends or drops the previous message, and waits for the next one.
async (sendsPrevious) => {
  const state = self[Symbol.for("tapgraph.socket")] ??= (() => {
    const created = { queue: [], send: WebSocket.prototype.send, notify() {} };
    WebSocket.prototype.send = function (data) {
      if (this.readyState !== WebSocket.OPEN) return created.send.call(this, data);
      created.queue.push([this, data]);
      created.notify();
    };
    return created;
  })();
  if (sendsPrevious) state.send.call(...state.previous);
  if (!state.queue.length) await new Promise((resolve) => { state.notify = resolve; });
  const [socket, data] = state.previous = state.queue.shift();
  return [socket.url, typeof data === "string" ? data : null];
}
