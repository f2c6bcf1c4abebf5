import type { AnswerWriter, WriterOptions } from './answer-writer.ts';

export async function createAnswerWriter({ format, raw = false }: WriterOptions): Promise<AnswerWriter> {
  if (format === 'csv') return (await import('./csv.ts')).createCsvWriter(raw);
  if (format === 'jsonl') return (await import('./jsonl.ts')).jsonlWriter;
  return (await import('./table.ts')).tableWriter;
}
