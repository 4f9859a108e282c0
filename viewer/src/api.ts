// What the engine serves. A time is a string of nanoseconds, to be read with BigInt.

export type Kind = "cpu" | "frames" | "states" | "samples" | "messages" | "slices" | "counter";

export interface Progress {
  is_ready: false;
  bytes_read: number;
  file_bytes?: number;
}

export interface TraceInfo {
  is_ready: true;
  name: string;
  format: string;
  verdict: string;
  findings: number;
  is_in_ticks: boolean;
  start?: string;
  end?: string;
  has_slices: boolean;
  has_samples: boolean;
  panels: string[];
}

export interface Track {
  id: number;
  kind: Kind;
  name: string;
  group: number;
  group_name: string;
  lanes: number;
  items: number;
  is_async: boolean;
}

export interface Lane {
  /** Four numbers a mark: its left and its width in eighths of a pixel, its row, and its hue with its flags. */
  marks: number[];
  /** In pairs: the index of a mark, and its text. */
  labels: (number | string)[];
  values?: (number | null)[];
  least?: number;
  most?: number;
}

export const MARK = { size: 4, hue: 15, isOpen: 16, isMatch: 32, isInstant: 64, unitsInPixel: 8 };

export interface Drawing {
  step_ns: number;
  lanes: Lane[];
  losses: { track: number; spans: number[] }[];
}

export interface Placement {
  track: number;
  lane: number;
  start: string;
  end: string;
}

export interface Item {
  kind: Kind;
  row: number;
}

export interface Inspection extends Placement {
  name: string;
  is_open: boolean;
  report: Report;
  arrows: [Placement, Placement][];
}

export interface Column {
  key: string;
  title: string;
  style: string;
  is_text: boolean;
}

export interface Table {
  key: string;
  title: string;
  footer: string;
  is_shown: boolean;
  columns: Column[];
  /** Two entries a cell: as people read it, and exactly. */
  rows: (string | null)[][];
}

export interface PathPart extends Placement {
  is_wait: boolean;
}

export interface Report {
  verdict?: string;
  facts: Record<string, string | undefined>;
  overview: { label: string; lead: string; text: string; tone: string }[];
  tables: Table[];
  caveats: { is_loss: boolean; text: string }[];
  path?: PathPart[];
}

export type Parameters = Record<string, string | number | bigint | boolean | undefined>;

const token = new URLSearchParams(location.search).get("token") ?? "";

/** Parameters that are empty, false or undefined are left out. With a body, it is a POST. */
export async function ask<T>(route: string, parameters: Parameters = {}, body?: string): Promise<T> {
  const query = new URLSearchParams({ token });
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== undefined && value !== false && value !== "") query.set(name, String(value));
  }
  let response: Response;
  try {
    response = await fetch(`/api/${route}?${query}`, body === undefined ? {} : { method: "POST", body });
  } catch {
    throw new Error("Assay does not answer. Is assay view still running?");
  }
  if (response.ok) return response.json();
  const text = await response.text();
  throw new Error(text ? JSON.parse(text).error : response.statusText);
}

/** Runs one job at a time. Of those that come meanwhile, only the last is run. */
export class LatestOnly {
  private next?: () => Promise<void>;
  private isRunning = false;

  constructor(private readonly onError: (error: unknown) => void) {}

  /** Whether the running job has been overtaken. */
  get isStale(): boolean {
    return this.next !== undefined;
  }

  async run(job: () => Promise<void>): Promise<void> {
    this.next = job;
    if (this.isRunning) return;
    this.isRunning = true;
    while (this.next) {
      const current: () => Promise<void> = this.next;
      this.next = undefined;
      await current().catch(this.onError);
    }
    this.isRunning = false;
  }
}
