package io.weft.fuzz;

import io.weft.spi.Component;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/**
 * Reaches parsers that their packages keep to themselves. Names are relative to {@code io.weft}.
 */
final class Hidden {
  /** A static method, which throws what that throws. */
  @FunctionalInterface
  interface Call {
    Object with(Object... arguments) throws Exception;
  }

  private Hidden() {}

  static Call method(String type, String name, Class<?>... parameters) {
    try {
      Method method = Class.forName("io.weft." + type).getDeclaredMethod(name, parameters);
      method.setAccessible(true);
      return arguments -> {
        try {
          return method.invoke(null, arguments);
        } catch (InvocationTargetException e) {
          if (e.getCause() instanceof Error error) {
            throw error;
          }
          throw (Exception) e.getCause();
        }
      };
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(type + "." + name + " has moved", e);
    }
  }

  static Component component(String type) {
    try {
      Constructor<?> make = Class.forName("io.weft.component." + type).getDeclaredConstructor();
      make.setAccessible(true);
      return (Component) make.newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(type + " has moved", e);
    }
  }
}
