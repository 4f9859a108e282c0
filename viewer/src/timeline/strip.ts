/** One row of pixels, which is stretched over a lane. That is far quicker than a rectangle for each mark. */
class Strip {
  private readonly canvas = new OffscreenCanvas(1, 1);
  private readonly context = this.canvas.getContext("2d", {
    willReadFrequently: true,
  }) as OffscreenCanvasRenderingContext2D;
  private readonly packed = new Map<string, number>();
  private image = new ImageData(1, 1);
  private pixels = new Uint32Array(1);
  private ratio = 1;

  /** A colour as `fill` takes it. */
  pack(colour: string): number {
    if (!this.packed.has(colour)) {
      this.context.fillStyle = colour;
      this.context.fillRect(0, 0, 1, 1);
      this.packed.set(colour, new Uint32Array(this.context.getImageData(0, 0, 1, 1).data.buffer)[0]);
    }
    return this.packed.get(colour) ?? 0;
  }

  clear(width: number): void {
    this.ratio = devicePixelRatio;
    const size = Math.max(Math.round(width * this.ratio), 1);
    if (size !== this.image.width) this.image = new ImageData((this.canvas.width = size), 1);
    this.pixels = new Uint32Array(this.image.data.buffer).fill(0);
  }

  fill(packed: number, left: number, right: number): void {
    const end = Math.min(Math.round(right * this.ratio), this.pixels.length);
    for (let x = Math.max(Math.round(left * this.ratio), 0); x < end; ++x) this.pixels[x] = packed;
  }

  stretch(target: CanvasRenderingContext2D, top: number, height: number): void {
    this.context.putImageData(this.image, 0, 0);
    target.imageSmoothingEnabled = false;
    target.drawImage(this.canvas, 0, top, this.image.width / this.ratio, height);
  }
}

export const strip = new Strip();
