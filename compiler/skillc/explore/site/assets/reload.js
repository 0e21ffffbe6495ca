// Only `watch --serve` adds this to a page. The server answers when there is a newer build.
"use strict";
{
  const build = document.currentScript.dataset.build;
  const [input, stopped] = ["search", "preview-stopped"].map((id) => document.getElementById(id));
  const after = (event) => new Promise((resume) => document.addEventListener(event, resume, { once: true }));

  function reload() {
    const typed = { value: input.value, caret: input.selectionStart, hasFocus: document.activeElement === input };
    sessionStorage.setItem("skillc-typed", JSON.stringify(typed));
    location.reload();
  }

  function restore() {
    const typed = JSON.parse(sessionStorage.getItem("skillc-typed"));
    sessionStorage.removeItem("skillc-typed");
    if (!typed) return;
    if (input.value !== typed.value) {
      input.value = typed.value;
      input.dispatchEvent(new Event("input"));
    }
    if (typed.hasFocus) input.focus({ preventScroll: true });
    input.setSelectionRange(typed.caret, typed.caret);
  }

  async function follow() {
    for (;;) {
      // A browser opens only six connections to a server, so tabs that nobody sees must not hold one.
      if (document.hidden) await after("visibilitychange");
      const leaving = new AbortController();
      document.addEventListener("visibilitychange", () => leaving.abort(), { once: true, signal: leaving.signal });
      try {
        const answer = await fetch(`/.preview/wait?${build}`, { signal: leaving.signal });
        if ((await answer.text()) !== build) return reload();
        stopped.hidden = true;
      } catch {
        if (leaving.signal.aborted) continue;
        await new Promise((resume) => setTimeout(resume, 500)); // leaving the page fails the request too
        stopped.hidden = false;
      }
      leaving.abort();
    }
  }

  restore();
  follow();
}
