// Only `watch --serve` adds this to a page. The server answers when there is a newer build.
"use strict";
(async (build) => {
  for (;;) {
    try {
      if ((await (await fetch(`/.preview/wait?${build}`)).text()) !== build) return location.reload();
    } catch {
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
})(document.currentScript.dataset.build);
