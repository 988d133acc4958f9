package io.weft.testkit;

import java.io.IOException;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives each contract class one {@link Rig}, which its tests take as a parameter. */
final class RigExtension
    implements BeforeAllCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
  private static final Namespace NAMESPACE = Namespace.create(RigExtension.class);

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    var contract = (AssemblyContract) context.getRequiredTestInstance();
    context.getStore(NAMESPACE).put(Rig.class, new Rig(contract));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    rig(context).tidy();
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException {
    Rig rig = context.getStore(NAMESPACE).remove(Rig.class, Rig.class);
    if (rig != null) {
      rig.close();
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Rig.class;
  }

  @Override
  public Rig resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return rig(context);
  }

  private static Rig rig(ExtensionContext context) {
    return context.getStore(NAMESPACE).get(Rig.class, Rig.class);
  }
}
