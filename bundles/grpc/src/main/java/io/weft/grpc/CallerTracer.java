package io.weft.grpc;

import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import org.jspecify.annotations.Nullable;

/**
 * Puts the caller into each call's context. A tracer does that before every interceptor, whereas an
 * interceptor of ours, being added first, would run last.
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

  private volatile @Nullable GridPeer caller;

  static GridPeer currentCaller() {
    CallerTracer tracer = KEY.get();
    GridPeer caller = tracer == null ? null : tracer.caller;
    if (caller == null) {
      throw new IllegalStateException(
          "there is no caller: this thread is not in the gRPC Context of a call that came through"
              + " Weft");
    }
    return caller;
  }

  @Override
  public Context filterContext(Context context) {
    return context.withValue(KEY, this);
  }

  @Override
  public void serverCallStarted(ServerCallInfo<?, ?> call) {
    caller = WeftGrpc.peer(call.getAttributes()).orElse(null);
  }
}
