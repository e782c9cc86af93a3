// Scrolling over more pixels than a browser lets an element have. Past that size the scroll bar moves in proportion,
// while the wheel and the keys still move by the pixel.
import { element } from "../dom";

const TALLEST = 8_000_000;

export class Scroller {
  top = 0;
  readonly view = element("div", { class: "view", role: "presentation" });
  private readonly extent = element("div", { role: "presentation" }, this.view);
  private height = 0;
  private barTop = 0; // where this class has put the bar

  constructor(
    private readonly box: HTMLElement,
    private readonly onScroll: () => void,
  ) {
    box.append(this.extent);
    box.addEventListener("scroll", () => {
      if (box.scrollTop !== this.barTop) this.top = (this.barTop = box.scrollTop) * this.scale();
      onScroll();
    });
    const onWheel = (event: WheelEvent): void => {
      if (this.height <= TALLEST || event.ctrlKey || event.shiftKey) return;
      event.preventDefault();
      this.scrollTo(this.left + event.deltaX, this.top + event.deltaY);
    };
    box.addEventListener("wheel", onWheel, { passive: false });
  }

  get left(): number {
    return this.box.scrollLeft;
  }

  setSize(width: number, height: number): void {
    this.extent.style.width = `${width}px`;
    this.extent.style.height = `${Math.min(height, TALLEST)}px`;
    this.view.style.width = `${Math.min(this.box.clientWidth, width)}px`;
    this.view.style.height = `${Math.min(this.box.clientHeight, height)}px`;
    if (height === this.height) return;
    this.height = height;
    this.scrollTo(this.left, this.top);
  }

  scrollTo(left: number, top: number): void {
    this.top = Math.max(0, Math.min(top, this.height - this.box.clientHeight));
    this.box.scrollTo(left, this.top / this.scale());
    this.barTop = this.box.scrollTop;
    this.onScroll();
  }

  private scale(): number {
    return this.height <= TALLEST ? 1 : (this.height - this.box.clientHeight) / (TALLEST - this.box.clientHeight);
  }
}
