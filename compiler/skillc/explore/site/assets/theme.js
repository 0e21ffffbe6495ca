// Runs before the page is drawn, so that a chosen theme does not flash.
"use strict";
{
  const page = document.documentElement;
  try {
    page.dataset.theme = localStorage.getItem("skillc-theme") || "";
  } catch {} // a browser may refuse storage

  addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const dark = page.dataset.theme ? page.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    page.dataset.theme = dark ? "light" : "dark";
    try {
      localStorage.setItem("skillc-theme", page.dataset.theme);
    } catch {}
  });

  addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input") && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      document.getElementById("search").select();
    }
  });
}
