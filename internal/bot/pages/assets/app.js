// The server renders and escapes all HTML. This only fetches more of it.

const REFRESH_MS = 5000;
const RECONNECT_MS = 2000;
// How much live log a page gathers before it starts again from the end.
const MOST_LIVE_CHARACTERS = 2_000_000;

async function load(address) {
  const answer = await fetch(address);
  if (answer.status === 401 || answer.status === 404) location.reload(); // which says why
  if (!answer.ok) throw new Error(`the server answered ${answer.status}`);
  return answer.text();
}

// showMore replaces a button with what it stands for, which may end in another.
async function showMore(button) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    const html = await load(button.dataset.more);
    const parent = button.parentElement;
    const focused = document.activeElement === button;
    const below = parent.scrollHeight - parent.scrollTop;
    button.outerHTML = html;
    parent.scrollTop = parent.scrollHeight - below; // earlier lines of a log must not move the reader
    if (focused) parent.querySelector(":scope > [data-more]")?.focus({ preventScroll: true });
  } catch {
    button.ariaBusy = null;
    button.textContent = "That did not load. Try again";
  }
}

function follow(log) {
  const connection = document.getElementById("connection");
  let at = log.dataset.at;
  let gathered = 0;
  let source, timer;

  function calm() {
    clearTimeout(timer);
    timer = null;
  }

  const on = (name, handle) =>
    source.addEventListener(name, (event) => {
      const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
      at = event.lastEventId;
      handle(JSON.parse(event.data), atEnd);
      if (atEnd) log.scrollTop = log.scrollHeight;
    });

  function connect() {
    calm();
    source?.close();
    if (document.hidden) return; // a browser has only a few connections to one server
    source = new EventSource(`${log.dataset.events}&at=${at}`);
    source.onopen = () => {
      calm();
      connection.textContent = "Live";
    };
    source.onerror = () => (timer ??= setTimeout(recover, RECONNECT_MS));
    on("log", (html, atEnd) => {
      log.insertAdjacentHTML("beforeend", html);
      if ((gathered += html.length) > MOST_LIVE_CHARACTERS && atEnd) {
        at = gathered = 0; // the server answers that with the log's end
        connect();
      }
    });
    on("tail", (html) => {
      gathered = 0;
      log.innerHTML = html;
    });
    on("timeline", (html) => (document.getElementById("timeline").innerHTML = html));
    on("changed", () => {
      source.close();
      location.reload();
    });
  }

  // A browser connects again by itself after a stream has ended, but not after a refusal or a proxy's error.
  async function recover() {
    connection.textContent = "Reconnecting…";
    await load(`${location.pathname}/log?before=0`).catch(() => {});
    connect();
  }

  document.addEventListener("visibilitychange", connect);
  connect();
}

async function keepFresh(rows) {
  for (let shown; ; ) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden) continue;
    const html = await load(rows.dataset.refresh).catch(() => shown);
    if (html !== shown && !rows.contains(document.activeElement)) rows.innerHTML = shown = html;
  }
}

document.addEventListener("click", ({ target }) => target.dataset.more && showMore(target));
document.addEventListener(
  "toggle",
  ({ target }) => {
    const unloaded = target.open && target.querySelector(".diff > [data-more]:first-child");
    if (unloaded) showMore(unloaded);
  },
  { capture: true },
);

const log = document.getElementById("log");
if (log) log.scrollTop = log.scrollHeight;
if (log?.dataset.events) follow(log);

const rows = document.getElementById("rows");
if (rows) keepFresh(rows);
