<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.ae4j</groupId>
    <artifactId>ae-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>ae-examples</artifactId>
  <name>ae-examples</name>
  <description>Example programs in one runnable jar. Not published.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <!-- These tests keep both cores busy, and are too short for the optimising compiler to repay its cost. -->
    <test.jit>-XX:TieredStopAtLevel=1</test.jit>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-evport</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-epoll</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-kqueue</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-select</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-nio-fallback</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-net</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-netty</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-codec-http2</artifactId>
      <version>${netty.version}</version>
    </dependency>
    <dependency>
      <groupId>org.bouncycastle</groupId>
      <artifactId>bcpkix-jdk18on</artifactId>
      <version>1.87</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>redis.clients</groupId>
      <artifactId>jedis</artifactId>
      <version>8.0.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.ae4j</groupId>
      <artifactId>ae-test-support</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/ae-examples.jar</outputFile>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/INDEX.LIST</exclude>
                    <exclude>META-INF/io.netty.versions.properties</exclude>
                    <!-- Bouncy Castle's signature does not hold for a merged jar, and only its parser is used. -->
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                    <exclude>META-INF/services/java.security.Provider</exclude>
                    <exclude>META-INF/versions/**</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <mainClass>org.ae4j.examples.Main</mainClass>
                  <manifestEntries>
                    <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
