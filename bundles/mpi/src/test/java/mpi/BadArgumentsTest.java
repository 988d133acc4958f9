package mpi;

import static mpi.Expect.fails;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.weft.mpi.Ranks;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class BadArgumentsTest {
  /** These take null, or are unsupported whatever their arguments. */
  private static final Set<String> EXEMPT =
      Set.of("Init", "InitThread", "initThread", "spawn", "spawnMultiple");

  @Test
  void mpjExpressNumberForAnySourceIsNeverTakenForNoProcess() throws Exception {
    Ranks.run(
        1,
        _ -> {
          int[] item = {7};
          String message = fails(MPI.ERR_RANK, () -> COMM_WORLD.Recv(item, 0, 1, INT, -2, 0));
          assertTrue(message.contains("MPI.ANY_SOURCE"), message);
          fails(MPI.ERR_RANK, () -> COMM_WORLD.Irecv(item, 0, 1, INT, -2, 0));
          fails(MPI.ERR_RANK, () -> COMM_WORLD.Iprobe(-2, 0));
          fails(MPI.ERR_RANK, () -> COMM_WORLD.Send(item, 0, 1, INT, -2, 0));
          fails(MPI.ERR_TAG, () -> COMM_WORLD.Recv(item, 0, 1, INT, 0, -2));
          assertEquals(MPI.PROC_NULL, COMM_WORLD.Recv(item, 0, 1, INT, -3, 0).source);
        });
  }

  @Test
  void aNullArrayIsAnErrorOfArgumentInEveryCall() throws Exception {
    Ranks.run(
        1,
        _ -> {
          int[] one = {1};
          boolean[] open = {false};
          List<Object> targets =
              List.of(
                  COMM_WORLD,
                  COMM_WORLD.createCart(one, open, false),
                  COMM_WORLD.Create_cart(one, new boolean[] {true}, false),
                  COMM_WORLD.createGraph(one, new int[1], false),
                  COMM_WORLD.Create_graph(one, new int[1], false),
                  COMM_WORLD.getGroup(),
                  INT,
                  MPI.int2,
                  MPI.class,
                  Prequest.class,
                  DoubleComplex.class,
                  FloatComplex.class);
          List<String> wrong = new ArrayList<>();
          int calls = 0;
          for (Object target : targets) {
            Class<?> type = target instanceof Class<?> named ? named : target.getClass();
            for (Method method : type.getMethods()) {
              calls += callWithNulls(target, method, INT, wrong);
              if (Character.isUpperCase(method.getName().charAt(0))
                  && method.getName().matches(".*(v|scatter)")) {
                calls += callWithNulls(target, method, MPI.OBJECT, wrong);
              }
            }
          }
          assertEquals(List.of(), wrong);
          assertTrue(calls > 500, calls + " calls");
          fails(MPI.ERR_ARG, () -> COMM_WORLD.getGroup().rangeIncl(new int[1][]));
        });
  }

  /** Passes null for each array in turn, and returns how many those were. */
  private static int callWithNulls(Object target, Method method, Datatype type, List<String> wrong)
      throws IllegalAccessException {
    boolean neighbours = method.getName().contains("eighbor");
    if (EXEMPT.contains(method.getName())
        || (neighbours && target.equals(COMM_WORLD))
        || (target instanceof Class && !Modifier.isStatic(method.getModifiers()))) {
      return 0;
    }
    Class<?>[] parameters = method.getParameterTypes();
    int calls = 0;
    for (int i = 0; i < parameters.length; i++) {
      if (parameters[i].isArray()) {
        Object[] args = Arrays.stream(parameters).map(each -> sample(each, type)).toArray();
        args[i] = null;
        calls++;
        String outcome = outcome(target, method, args);
        if (!outcome.isEmpty()) {
          wrong.add(method.getName() + "#" + i + " " + outcome);
        }
      }
    }
    return calls;
  }

  private static String outcome(Object target, Method method, Object[] args)
      throws IllegalAccessException {
    try {
      method.invoke(target, args);
      return "returned";
    } catch (InvocationTargetException e) {
      return e.getCause() instanceof MPIException error && error.getErrorClass() == MPI.ERR_ARG
          ? ""
          : e.getCause().getClass().getSimpleName();
    }
  }

  private static Object sample(Class<?> parameter, Datatype type) {
    if (parameter == Datatype[].class) {
      return new Datatype[] {type};
    }
    if (parameter.isArray()) {
      return Array.newInstance(parameter.componentType(), parameter == int[].class ? 2 : 1);
    }
    return Map.<Class<?>, Object>of(
            int.class,
            0,
            boolean.class,
            false,
            Object.class,
            type.equals(INT) ? new int[4] : new Object[4],
            Buffer.class,
            MPI.newIntBuffer(4),
            Datatype.class,
            type,
            Op.class,
            type.equals(INT) ? MPI.SUM : new Op(new KeepSecond(), true),
            Group.class,
            COMM_WORLD.getGroup(),
            Info.class,
            MPI.INFO_NULL)
        .get(parameter);
  }

  private static final class KeepSecond extends User_function {
    @Override
    public void Call(
        Object in, int inOffset, Object out, int outOffset, int count, Datatype type) {}
  }
}
