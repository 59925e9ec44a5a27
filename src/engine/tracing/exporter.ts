/** Hands spans to the OpenTelemetry SDK, which reads its own OTEL_ variables. It registers nothing globally. */
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags, type Tracer, trace } from "@opentelemetry/api";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import { BelayError, messageOf } from "../../base/errors.js";
import { RunSpans, type Span } from "./spans.js";

export async function openTracing(): Promise<Tracing> {
  const { OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: own, OTEL_EXPORTER_OTLP_PROTOCOL: shared } = process.env;
  const protocol = own || shared || "http/protobuf";
  if (protocol === "http/json")
    return new Tracing(new (await import("@opentelemetry/exporter-trace-otlp-http")).OTLPTraceExporter());
  if (protocol === "http/protobuf")
    return new Tracing(new (await import("@opentelemetry/exporter-trace-otlp-proto")).OTLPTraceExporter());
  throw new BelayError(
    "BAD_SETUP",
    `Belay cannot send traces by ${protocol}. Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf or http/json, with an endpoint to match, or OTEL_TRACES_EXPORTER to none.`,
  );
}

export class Tracing {
  readonly #provider: BasicTracerProvider;
  readonly #tracer: Tracer;
  /** The span whose ids the SDK is about to ask for. */
  #next = { traceId: "", id: "" };

  constructor(exporter: SpanExporter) {
    this.#provider = new BasicTracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ "service.name": "belay" }))
        .merge(detectResources({ detectors: [envDetector] })),
      idGenerator: { generateTraceId: () => this.#next.traceId, generateSpanId: () => this.#next.id },
      spanProcessors: [new BatchSpanProcessor(exporter)],
    });
    this.#tracer = this.#provider.getTracer("belay");
  }

  follow(run: string): RunSpans {
    return new RunSpans(run);
  }

  send(spans: Span[]): void {
    for (const span of spans) {
      const { traceId, parent, name, client, start, end, attributes } = span;
      this.#next = span;
      const context = parent
        ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parent, traceFlags: TraceFlags.SAMPLED })
        : ROOT_CONTEXT;
      const kind = client ? SpanKind.CLIENT : SpanKind.INTERNAL;
      const made = this.#tracer.startSpan(name, { kind, startTime: new Date(start), attributes }, context);
      if (attributes["error.type"]) made.setStatus({ code: SpanStatusCode.ERROR });
      made.end(new Date(end));
    }
  }

  /** A collector that is down is no reason to fail a run. */
  async close(): Promise<void> {
    await this.#provider.shutdown().catch((error) => process.emitWarning(`Traces were not sent: ${messageOf(error)}`));
  }
}
