import { calcPrice, type PriceOptions, type TieredPrices } from '@pydantic/genai-prices';
import type { Price } from '../../harness/models/usage.ts';

type Listed = number | TieredPrices | undefined;

/** Today's price from the bundled list, or `null` if the list does not know the model. */
export function listedPrice(modelId: string, provider: PriceOptions): Price | null {
  const listed = calcPrice({}, modelId, provider)?.model_price;
  if (listed?.input_mtok === undefined || listed.output_mtok === undefined) return null;
  const { input_mtok: input, output_mtok: output } = listed;
  // With no rate of their own, cached tokens cost what other input does.
  const { cache_read_mtok: cacheRead = input, cache_write_mtok: cacheWrite = input } = listed;
  const ratesAbove = (tokens: number): Price => ({
    input: rateAbove(input, tokens),
    cacheRead: rateAbove(cacheRead, tokens),
    cacheWrite: rateAbove(cacheWrite, tokens),
    output: rateAbove(output, tokens),
  });
  const starts = [input, cacheRead, cacheWrite, output].flatMap((rate: Listed) =>
    typeof rate === 'object' ? rate.tiers.map((tier) => tier.start) : [],
  );
  const tiers = [...new Set(starts)].sort((a, b) => a - b).map((above) => ({ above, ...ratesAbove(above) }));
  return { ...ratesAbove(-1), ...(tiers.length > 0 && { tiers }) };
}

function rateAbove(rate: number | TieredPrices, tokens: number): number {
  if (typeof rate === 'number') return rate;
  return rate.tiers.findLast((tier) => tier.start <= tokens)?.price ?? rate.base;
}
