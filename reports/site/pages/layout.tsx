import type { ComponentChildren, VNode } from 'preact';
import { version } from '../../../harness/version.ts';
import { type ChartSpec, heightOf } from '../../charts/spec.ts';
import type { Origin } from '../../results.ts';

export type Kind = Origin | 'published';

export const KINDS: Readonly<Record<Kind, string>> = {
  measured: 'Run with SkillArena on a real model',
  imported: 'Run with another harness, and read from its logs',
  published: 'As a paper reports it; not run by us',
  simulated: 'Run on the simulated model, to try the harness',
};

/** No inline script runs and nothing is fetched from elsewhere, even if some text were to slip through as markup. */
const POLICY =
  "default-src 'none'; script-src 'self' file:; style-src 'self' file: 'unsafe-inline'; img-src data:";

export interface PageProps {
  site: string;
  title: string;
  lead: ComponentChildren;
  hasCharts?: boolean;
  children: ComponentChildren;
}

export function Page({ site, title, lead, hasCharts, children }: PageProps): VNode {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · ${site}`}</title>
        <link rel="icon" href="data:," />
        <link rel="stylesheet" href="assets/site.css" />
        <script src="assets/main.js" />
        {hasCharts && <script src="assets/charts.js" defer />}
      </head>
      <body>
        <header>
          <div class="wide">
            <nav>
              <a class="brand" href="index.html">
                {site}
              </a>
              <a href="index.html">Methods</a>
              <a href="models.html">Models</a>
              <button class="theme" type="button" aria-label="Switch between light and dark">
                ◐
              </button>
            </nav>
            <div class="hero">
              <h1>{title}</h1>
              {lead}
            </div>
          </div>
        </header>
        <main>{children}</main>
        <footer class="wide">
          Intervals are 95%, over tasks and seeds. A rank is 1 more than the number of rows that are better in
          a paired test at p &lt; 0.05, so rows that the data cannot separate tie. Built with SkillArena{' '}
          {version}.
        </footer>
        <dialog aria-labelledby="detail-title">
          <form method="dialog">
            <h2 id="detail-title">Details</h2>
            <button type="submit">Close</button>
          </form>
          <div class="content" />
        </dialog>
      </body>
    </html>
  );
}

export function Badge({ kind }: { kind: Kind }): VNode {
  return (
    <span class="badge" data-origin={kind} title={KINDS[kind]}>
      {kind}
    </span>
  );
}

export function Notes({ notes }: { notes: readonly string[] }): VNode {
  return (
    <ul class="notes">
      {[...new Set(notes)].map((note) => (
        <li key={note}>{note}</li>
      ))}
    </ul>
  );
}

/** Wide content scrolls by itself, so that the page never does. */
export function Scroll({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <section class="scroll" aria-label={label}>
      {children}
    </section>
  );
}

export function Charts({ charts }: { charts: readonly ChartSpec[] }): VNode {
  return (
    <div class="charts">
      {charts.map((chart) => (
        <div class="card" key={chart.id}>
          <div class="chart" style={{ height: `${heightOf(chart)}px` }}>
            <canvas
              data-chart={JSON.stringify(chart)}
              role="img"
              aria-label={`${chart.title}. ${chart.subtitle}`}
            />
          </div>
        </div>
      ))}
    </div>
  );
}

export function Heading({
  text,
  numeric,
  descending,
}: {
  text: string;
  numeric?: boolean | undefined;
  descending?: boolean;
}): VNode {
  return (
    <th scope="col" class={numeric ? 'number' : undefined} data-first={descending ? 'descending' : undefined}>
      <button type="button">{text}</button>
    </th>
  );
}

export function CardHeading({
  title,
  kind,
  page,
  downloads,
}: {
  title: string;
  kind: Kind;
  page?: [href: string, text: string] | undefined;
  downloads: string;
}): VNode {
  return (
    <div class="heading">
      <h2>{title}</h2>
      <Badge kind={kind} />
      <span class="links">
        {page && <a href={page[0]}>{page[1]}</a>}
        {[
          ['csv', 'CSV'],
          ['json', 'JSON'],
          ['tex', 'LaTeX'],
        ].map(([ending, name]) => (
          <a key={ending} href={`data/${downloads}.${ending}`} download>
            {name}
          </a>
        ))}
      </span>
    </div>
  );
}
