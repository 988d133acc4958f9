<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>weft-integration-tests</artifactId>
  <description>Tests with real processes, and the benchmarks.</description>

  <dependencies>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-cli</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-corba</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-lab</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-grpc</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.aeron</groupId>
      <artifactId>aeron-all</artifactId>
      <version>1.51.0</version>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-mpi</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.felix</groupId>
      <artifactId>org.apache.felix.main</artifactId>
      <version>${felix.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- These tests spend much of their time waiting for other processes and for timeouts. -->
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <forkCount>3</forkCount>
          <!-- The long ones, which are in subpackages, start first. -->
          <runOrder>reversealphabetical</runOrder>
          <systemPropertyVariables>
            <!-- Most JVMs that tests start end before an early compilation has paid for itself. -->
            <weft.smallJvm.tuning>
              -XX:+UnlockDiagnosticVMOptions -XX:-AOTReplayTraining -XX:Tier3CompileThreshold=8000
              -XX:Tier3InvocationThreshold=1000 -XX:Tier3MinInvocationThreshold=500
            </weft.smallJvm.tuning>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <!-- The class path with which scripts/bench starts the benchmarks. -->
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/bench.classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>quick</id>
      <properties>
        <test>ShmContractTest,MuxResumeTlsTcpContractTest,ImportRulesTest</test>
        <!-- Without C2, TLS is too slow for the contract suite. -->
        <weft.test.options>-Dweft.smallJvm.noCache=true</weft.test.options>
      </properties>
      <build>
        <plugins>
          <plugin>
            <!-- The compiler finds the classes that these need. -->
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <testIncludes>
                <include>**/ShmContractTest.java</include>
                <include>**/MuxResumeTlsTcpContractTest.java</include>
                <include>**/ImportRulesTest.java</include>
              </testIncludes>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <!-- Jazzer, and the class path with which scripts/fuzz starts it. -->
      <id>fuzz</id>
      <dependencies>
        <dependency>
          <groupId>com.code-intelligence</groupId>
          <artifactId>jazzer</artifactId>
          <version>0.30.0</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>fuzz</id>
                <phase>package</phase>
                <goals>
                  <goal>build-classpath</goal>
                </goals>
                <configuration>
                  <outputFile>${project.build.directory}/fuzz.classpath</outputFile>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
