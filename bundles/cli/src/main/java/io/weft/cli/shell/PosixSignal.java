package io.weft.cli.shell;

import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/** The signals that the commands send or catch. */
public enum PosixSignal {
  HUP(1, 1),
  INT(2, 2),
  QUIT(3, 3),
  KILL(9, 9),
  USR1(10, 30),
  USR2(12, 31),
  TERM(15, 15),
  CHLD(17, 20),
  CONT(18, 19),
  WINCH(28, 28);

  private final int number;

  PosixSignal(int linux, int mac) {
    number = UnixFlavor.constant(linux, mac);
  }

  /** Returns its number on this system. */
  public int number() {
    return number;
  }

  /**
   * Runs {@code action} on a new thread whenever this process gets the signal. It does nothing if
   * the process was started with HUP, INT or TERM ignored, or for QUIT and USR2, which the JVM
   * uses. {@code _JAVA_SR_SIGNUM} frees USR2.
   *
   * @return what restores the previous handler
   */
  public Closeable handle(Runnable action) {
    if (this == QUIT || (this == USR2 && System.getenv("_JAVA_SR_SIGNUM") == null)) {
      return () -> {};
    }
    // By reflection, since the compiler's warning about sun.misc cannot be suppressed.
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      Method install = signalType.getMethod("handle", signalType, handlerType);
      Object signal = signalType.getConstructor(String.class).newInstance(name());
      Object handler =
          Proxy.newProxyInstance(
              PosixSignal.class.getClassLoader(),
              new Class<?>[] {handlerType},
              (_, method, arguments) -> {
                if (method.getDeclaringClass() == Object.class) {
                  return method.invoke(action, arguments);
                }
                action.run();
                return null;
              });
      Object previous = install.invoke(null, signal, handler);
      return () -> {
        try {
          install.invoke(null, signal, previous);
        } catch (ReflectiveOperationException e) {
          throw new IOException("cannot restore the handler of SIG" + this, e);
        }
      };
    } catch (ReflectiveOperationException unavailable) {
      return () -> {}; // Under -Xrs, or on a system that lacks the signal.
    }
  }
}
