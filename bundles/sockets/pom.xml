<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>
  <artifactId>weft-sockets</artifactId>
  <description>Socket factories for grid names, and RMI on them.</description>

  <dependencies>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-launcher</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-support</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- WeftRmiTest goes last: RMI's threads never end, and would count as others' leaks. -->
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <runOrder>alphabetical</runOrder>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
