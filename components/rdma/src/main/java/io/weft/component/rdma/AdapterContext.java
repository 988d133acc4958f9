package io.weft.component.rdma;

import static io.weft.component.rdma.VerbsHeader.CONTEXT_ASYNC_FD;
import static io.weft.component.rdma.VerbsHeader.EVENT;
import static io.weft.component.rdma.VerbsHeader.EVENT_OBJECT;
import static io.weft.component.rdma.VerbsHeader.EVENT_PORT;
import static io.weft.component.rdma.VerbsHeader.EVENT_TYPE;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_CLIENT_REREGISTER;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_CQ_ERR;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_DEVICE_FATAL;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_GID_CHANGE;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_LID_CHANGE;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_PORT_ACTIVE;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_PORT_ERR;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_QP_ACCESS_ERR;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_QP_FATAL;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_QP_REQ_ERR;
import static io.weft.component.rdma.VerbsHeader.IBV_EVENT_SM_CHANGE;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.lifecycle.CleanupStack;
import io.weft.internal.log.Log;
import io.weft.support.foreign.Function;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * An open adapter, and its asynchronous events. They are the only report of a broken completion
 * queue or adapter, and the kernel queues them without limit until they are read. It is
 * thread-safe, and stays open until its last user has released it.
 */
final class AdapterContext {
  private static final Log LOG = Log.sanitizing("io.weft");

  /** Bounds the system calls of many queue pairs that are polled. */
  private static final long EVENT_INTERVAL_NANOS = 100_000_000;

  private final String name;
  private final CleanupStack cleanup = new CleanupStack();
  private final long event = cleanup.own(new NativeMemory()).allocate(EVENT);
  private final long context;
  private final Function getEvent;
  private final Function ackEvent;
  private final Function eventName;
  private volatile long eventsDueNanos = System.nanoTime();

  // Guarded by this.
  private final Map<Long, Consumer<String>> watchers = new HashMap<>();
  private int users = 1;
  private boolean failed;
  private boolean portsChanged;

  /** Opens it for its first user. */
  AdapterContext(String name, long device) throws IOException {
    this.name = name;
    try {
      getEvent = Verbs.LIBRARY.function("ibv_get_async_event");
      ackEvent = Verbs.LIBRARY.function("ibv_ack_async_event");
      eventName = Verbs.LIBRARY.function("ibv_event_type_str");
      long opened = Verbs.make("ibv_open_device", device);
      cleanup.add(() -> Verbs.run("ibv_close_device", opened));
      context = opened;
      Libc.makeNonBlocking((int) CONTEXT_ASYNC_FD.get(context));
    } catch (IOException | RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  String name() {
    return name;
  }

  long context() {
    return context;
  }

  /** Keeps it open until the next {@link #release}. */
  synchronized void retain() throws IOException {
    if (failed || users == 0) {
      throw new IOException(name + " has failed or been closed");
    }
    users++;
  }

  synchronized void release() {
    if (--users == 0) {
      cleanup.close();
    }
  }

  /**
   * Reports the failure of a queue pair or completion queue, or of the adapter, until the result is
   * closed. That must happen before the object is destroyed, since another may get its address.
   *
   * @param onFailure gets the cause on any thread, and must not block
   */
  synchronized AutoCloseable watch(long object, Consumer<String> onFailure) {
    watchers.put(object, onFailure);
    return () -> {
      synchronized (this) {
        watchers.remove(object);
      }
    };
  }

  /** Returns whether it must be opened again, as after a reset. */
  synchronized boolean hasFailed() {
    return failed;
  }

  /** Returns whether a port's state or addresses have changed since the last call. */
  synchronized boolean takePortsChanged() {
    readEvents();
    boolean changed = portsChanged;
    portsChanged = false;
    return changed;
  }

  void readEventsIfDue() {
    if (System.nanoTime() - eventsDueNanos >= 0) {
      readEvents();
    }
  }

  synchronized void readEvents() {
    eventsDueNanos = System.nanoTime() + EVENT_INTERVAL_NANOS;
    while ((int) getEvent.call(context, event) == 0) {
      try {
        take((int) EVENT_TYPE.get(event));
      } finally {
        // Destroying the event's object waits for this.
        ackEvent.call(event);
      }
    }
  }

  private void take(int type) {
    String report = name + " reports: " + NativeMemory.readString(eventName.call(type));
    switch (type) {
      case IBV_EVENT_CQ_ERR, IBV_EVENT_QP_FATAL, IBV_EVENT_QP_REQ_ERR, IBV_EVENT_QP_ACCESS_ERR ->
          watchers.getOrDefault(EVENT_OBJECT.get(event), LOG::debug).accept(report);
      case IBV_EVENT_DEVICE_FATAL -> {
        LOG.warn(report);
        failed = true;
        portsChanged = true;
        watchers.values().forEach(watcher -> watcher.accept(report));
      }
      // Queue pairs retransmit, and so outlast a short interruption.
      case IBV_EVENT_PORT_ERR -> {
        LOG.warn(name + ":" + EVENT_PORT.get(event) + " is down");
        portsChanged = true;
      }
      case IBV_EVENT_PORT_ACTIVE,
          IBV_EVENT_LID_CHANGE,
          IBV_EVENT_GID_CHANGE,
          IBV_EVENT_SM_CHANGE,
          IBV_EVENT_CLIENT_REREGISTER ->
          portsChanged = true;
      default -> LOG.debug(report);
    }
  }
}
