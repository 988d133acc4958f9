<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>weft-assemblies</artifactId>
  <description>Site files: the reader, the schema, the built-in rules and examples.</description>

  <dependencies>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-support</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>.</directory>
        <targetPath>io/weft/site</targetPath>
        <includes>
          <include>built-in.xml</include>
          <include>site.xsd</include>
        </includes>
      </resource>
    </resources>
  </build>
</project>
