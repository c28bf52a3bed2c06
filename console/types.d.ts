// The libraries that index.html loads as plain scripts. Each is used by one module only.
declare const CodeMirror: any;
declare const Chart: any;
declare const dagre: any;

// Newer than this TypeScript.
interface JSON {
  rawJSON(text: string): object;
  isRawJSON(value: unknown): boolean;
}

type Column = { name: string; type: string };
type Row = unknown[];
/** A row of a system table, by column name. */
type Fields = Record<string, any>;
type Problem = {
  message: string;
  code?: string | null;
  detail?: string | null;
  hint?: string | null;
  position?: number | null;
  /** The request was sent and no answer came, so what it did is unknown. */
  isUnanswered?: boolean;
};
type Role = { user: string; is_superuser: boolean; has_password: boolean };
/** `silent` is an open connection on which the server does not answer. `refused` needs a new sign-in. */
type ConnectionState = "connecting" | "connected" | "silent" | "lost" | "refused";
/** A row of weir.objects. */
type CatalogEntry = {
  name: string;
  kind: string;
  owner: string;
  connector: string | null;
  is_stream: boolean;
};

/** A statement that the server has finished. */
type Completion = { tag: string; in_transaction: boolean };
/** How far a script has come. `result` describes the rows of its latest statement. */
type Progress = {
  completed: Completion[];
  notices: Problem[];
  result: { statement: number; columns: Column[]; total: number; kept: number; hasEnded: boolean } | null;
};

/**
 * An object whose rows the server sorts, counts and reduces. Until the user sorts them they are listed by `orderBy`,
 * which is a clause of SQL or empty, and backwards if `isNewestFirst`.
 */
type ObjectSource = { sqlName: string; columns: Column[]; orderBy: string; isNewestFirst: boolean };
/** Where a result's rows are: in an object, or in the worker's copy of the last script's result. */
type Source = ObjectSource | "script";
type Order = { column: number; descending: boolean };
type PageRequest = { order: Order | null; offset: number; limit: number };
/** `reachable` is the number of rows that paging can show, and `total` the number that there are. */
type Page = { rows: Row[]; offset: number; reachable: number; total: number };
type FileFormat = "csv" | "json";

type Combine = "sum" | "average" | "minimum" | "maximum";
/** Indexes of columns, or the constants of axes.js. `by` splits the rows into series. */
type Axes = { x: number; y: number; by: number; combine: Combine };
type Scale = "time" | "number" | "name";
/** A null `y` is a gap in a line. */
type Point = { x: number | string; y: number | null };
type Series = { name: string; points: Point[] };
/** An offset from UTC, and the instant from which it holds. */
type ZoneOffset = { fromMs: number; offsetMs: number };
type ChartData = {
  series: Series[];
  /** The bars' names, in order. */
  labels: string[];
  rows: number;
  /** Rows that have no place in the chart, because of a NULL, a NaN or an infinity. */
  undrawnRows: number;
  /** The range of X that each point covers, or 0 if each stands for one value. */
  width: number;
  /** Whether any point stands for several rows. */
  combinesRows: boolean;
  seriesCount: number;
  barCount: number;
  /** Empty unless X is a time with a zone. */
  offsets: ZoneOffset[];
  notices: Problem[];
};
/** How the user has chosen to see a result. */
type Layout = { tab: "table" | "chart"; order: Order | null; axes: Axes | null };
