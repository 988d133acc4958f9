package io.weft.grpc;

import io.grpc.Attributes;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;

/**
 * Puts the call's attributes, which name the caller, into its context. A tracer runs before every
 * interceptor, whereas an interceptor that Weft added first would run last.
 */
final class CallerTracer extends ServerStreamTracer {
  static final ServerStreamTracer.Factory FACTORY =
      new ServerStreamTracer.Factory() {
        @Override
        public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
          return new CallerTracer();
        }
      };

  private static final Context.Key<CallerTracer> KEY = Context.key("weft-caller");

  private volatile Attributes attributes = Attributes.EMPTY;

  /** Returns the attributes of the current context's call, which are empty if there is none. */
  static Attributes currentAttributes() {
    CallerTracer tracer = KEY.get();
    return tracer == null ? Attributes.EMPTY : tracer.attributes;
  }

  @Override
  public Context filterContext(Context context) {
    return context.withValue(KEY, this);
  }

  @Override
  public void serverCallStarted(ServerCallInfo<?, ?> call) {
    attributes = call.getAttributes();
  }
}
