// The server renders and escapes all HTML. This only fetches more of it.

const REFRESH_MS = 5000;
const RECONNECT_MS = 2000;
// The server sends something every few seconds, so a connection that is silent for this long has died.
const SILENCE_MS = 12_000;
// How long the server has to answer a request for part of a page.
const LOAD_MS = 45_000;
// How much live log a page gathers before it starts again from the end.
const MOST_LIVE_CHARACTERS = 2_000_000;

async function load(address) {
  // A browser would otherwise keep a proxy's error under the page's own address, and show that after Back.
  const answer = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(LOAD_MS) });
  if ([401, 403, 404].includes(answer.status)) location.reload(); // which says why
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

const isAtEnd = (log) => log.scrollHeight - log.scrollTop - log.clientHeight < 40;

// keepEndThroughResize keeps a reader at the log's end when its lines wrap anew, as on turning a phone. The log would otherwise stop scrolling by itself.
function keepEndThroughResize(log) {
  let atEnd = true;
  log.addEventListener("scroll", () => (atEnd = isAtEnd(log)));
  window.addEventListener("resize", () => atEnd && (log.scrollTop = log.scrollHeight));
}

// follow keeps a run's log and timeline up to date, and loads the page again when the run reaches its next stage.
function follow(log) {
  const connection = document.getElementById("connection");
  let at = log.dataset.at;
  let gathered = 0;
  let source;
  let timer;
  let failing;

  function recoverAfter(delay) {
    clearTimeout(timer);
    timer = setTimeout(recover, delay);
  }

  function on(name, handle) {
    source.addEventListener(name, (event) => {
      failing = false;
      recoverAfter(SILENCE_MS);
      connection.textContent = connection.dataset.connected ?? "";
      const atEnd = isAtEnd(log);
      at = event.lastEventId;
      handle(JSON.parse(event.data), atEnd);
      if (atEnd) log.scrollTop = log.scrollHeight;
    });
  }

  function disconnect() {
    clearTimeout(timer);
    source?.close();
  }

  function connect() {
    disconnect();
    if (document.hidden) return; // A browser has only a few connections to one server.
    source = new EventSource(`${log.dataset.events}&at=${at}`);
    failing = false;
    recoverAfter(SILENCE_MS);
    // The server ends each stream after a while. The browser then has a moment to connect again by itself.
    source.onerror = () => {
      if (!failing) recoverAfter(RECONNECT_MS);
      failing = true;
    };
    on("alive", () => {});
    on("log", (html, atEnd) => {
      log.insertAdjacentHTML("beforeend", html);
      gathered += html.length;
      if (gathered > MOST_LIVE_CHARACTERS && atEnd) {
        at = 0; // The server answers that with the log's end.
        connect();
      }
    });
    on("tail", (html) => {
      gathered = 0;
      log.innerHTML = html;
    });
    on("timeline", (html) => (document.getElementById("timeline").innerHTML = html));
    on("changed", () => {
      disconnect();
      location.reload();
    });
  }

  // recover replaces a stream that was refused, has failed or has gone silent.
  function recover() {
    connection.textContent = "Reconnecting…";
    // A stream does not say why it was refused. This request finds out whether the session has ended.
    load(`${location.pathname}/log?before=0`).catch(() => {});
    connect();
  }

  document.addEventListener("visibilitychange", connect);
  keepEndThroughResize(log);
  connect();
}

// controlKey tells a control from the others in its part of the page, and stays the same through a refresh.
const controlKey = (element) => element.getAttribute("href") ?? element.ariaLabel ?? element.textContent;

// replacePart gives a part of the page new content, and keeps the focus and what the reader has unfolded.
function replacePart(part, html) {
  const focused = part.contains(document.activeElement) && controlKey(document.activeElement);
  const unfolded = [...part.querySelectorAll("details[id][open]")].map((details) => details.id);
  part.innerHTML = html;
  for (const id of unfolded) document.getElementById(id)?.setAttribute("open", "");
  if (focused) {
    const controls = [...part.querySelectorAll("a, button, summary, [tabindex]")];
    (controls.find((control) => controlKey(control) === focused) ?? part).focus({ preventScroll: true });
  }
}

// keepFresh loads the page again every few seconds, and whenever the reader comes back to it, and takes over the parts that have changed.
function keepFresh(parts) {
  const shown = new Map(parts.map((part) => [part, part.innerHTML]));
  const stale = document.getElementById("stale");
  let timer;
  let latest = 0;

  async function refresh() {
    clearTimeout(timer);
    const mine = ++latest;
    if (document.hidden) return;
    const html = await load(location.href).catch(() => null);
    if (mine !== latest) return; // A later refresh has taken over.
    timer = setTimeout(refresh, REFRESH_MS);
    stale.hidden = html !== null;
    const page = new DOMParser().parseFromString(html ?? "", "text/html");
    for (const part of parts) {
      const fresh = page.getElementById(part.id)?.innerHTML;
      // A link that is replaced while the mouse is down on it would lose the click.
      if (fresh === undefined || fresh === shown.get(part) || part.matches(":active")) continue;
      shown.set(part, fresh);
      replacePart(part, fresh);
    }
  }

  document.addEventListener("visibilitychange", refresh);
  timer = setTimeout(refresh, REFRESH_MS);
}

// After Back, a browser shows the menus as the reader left them, which is the filter of the page that they went on to.
window.addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector(".filters")?.reset());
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

const refreshing = [...document.querySelectorAll("[data-refresh]")];
if (refreshing.length > 0) keepFresh(refreshing);
