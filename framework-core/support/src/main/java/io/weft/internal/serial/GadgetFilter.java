package io.weft.internal.serial;

import java.io.ObjectInputFilter;

/** Rejects the classes from which known deserialization attacks are built, and deep nesting. */
public final class GadgetFilter {
  /** How deep objects may be nested. Not much more fits on a thread's stack. */
  public static final int MAX_DEPTH = 1000;

  private static final String GADGETS =
      """
      bsh.**
      clojure.inspector.**
      com.mchange.v2.**
      com.rometools.rome.feed.impl.*
      com.sun.jndi.**
      com.sun.org.apache.xalan.internal.**
      com.sun.rowset.JdbcRowSetImpl
      com.sun.syndication.feed.impl.*
      javassist.**
      javax.management.BadAttributeValueExpException
      org.apache.commons.beanutils.BeanComparator
      org.apache.commons.collections.functors.*
      org.apache.commons.collections4.functors.*
      org.apache.commons.fileupload.disk.DiskFileItem
      org.apache.myfaces.view.facelets.el.*
      org.apache.wicket.util.upload.DiskFileItem
      org.apache.xalan.xsltc.trax.*
      org.aspectj.weaver.tools.cache.*
      org.codehaus.groovy.runtime.ConvertedClosure
      org.codehaus.groovy.runtime.MethodClosure
      org.hibernate.engine.spi.TypedValue
      org.hibernate.tuple.component.*
      org.jboss.interceptor.**
      org.mozilla.javascript.**
      org.python.core.PyBytecode
      org.python.core.PyFunction
      org.springframework.beans.factory.**
      org.springframework.core.SerializableTypeWrapper*
      org.springframework.jndi.**
      org.springframework.transaction.jta.JtaTransactionManager
      sun.reflect.annotation.AnnotationInvocationHandler
      """;

  /** The filter. It leaves all other classes undecided. */
  public static final ObjectInputFilter INSTANCE =
      ObjectInputFilter.Config.createFilter(
          "maxdepth=" + MAX_DEPTH + ";!" + String.join(";!", GADGETS.lines().toList()));

  private GadgetFilter() {}
}
