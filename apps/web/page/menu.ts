// The menu of edits, which the toolbar and the right mouse button open.
import { MENU } from "./commands";
import { button, element } from "./dom";

export function openMenu(x: number, y: number, onClose: () => void): void {
  const items: HTMLElement[] = [];
  const menu = element("div", { class: "menu popup", role: "menu", "aria-label": "Edit" });
  for (const group of MENU) {
    if (items.length > 0) menu.append(element("hr"));
    for (const { label, keys, run } of group) {
      const choose = (): unknown => {
        onClose();
        return run();
      };
      const item = button(label, choose, { role: "menuitem" });
      if (keys?.[0]) item.append(element("kbd", { "aria-hidden": true }, keys[0]));
      items.push(menu.appendChild(item));
    }
  }
  menu.addEventListener("keydown", (event) => {
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? items.length - 1 : 0;
    if (step > 0) items[(items.indexOf(event.target as HTMLElement) + step) % items.length]?.focus();
    if (event.key === "Escape") onClose();
  });
  menu.addEventListener("focusout", (event) => {
    if (!menu.contains(event.relatedTarget as Node | null)) setTimeout(() => menu.remove());
  });
  document.body.append(menu);
  menu.style.left = `${Math.max(0, Math.min(x, innerWidth - menu.offsetWidth))}px`;
  menu.style.top = `${Math.max(0, Math.min(y, innerHeight - menu.offsetHeight))}px`;
  items[0]?.focus();
}
