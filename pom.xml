<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>org.ae4j</groupId>
  <artifactId>ae-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <name>ae4j</name>
  <description>Redis's ae event loop for the JVM.</description>
  <inceptionYear>2027</inceptionYear>

  <licenses>
    <license>
      <name>BSD-3-Clause</name>
      <url>https://spdx.org/licenses/BSD-3-Clause.html</url>
      <distribution>repo</distribution>
    </license>
  </licenses>

  <developers>
    <developer>
      <name>The ae4j contributors</name>
    </developer>
  </developers>

  <modules>
    <module>ae-bom</module>
    <module>ae-timers</module>
    <module>ae-api</module>
    <module>ae-testkit</module>
    <module>ae-posix</module>
    <module>ae-evport</module>
    <module>ae-epoll</module>
    <module>ae-kqueue</module>
    <module>ae-select</module>
    <module>ae-nio-fallback</module>
    <module>dev/test-support</module>
    <module>ae-net</module>
    <module>ae-netty</module>
    <module>examples</module>
    <module>dev/benchmarks</module>
    <module>dev/stress</module>
    <module>dev/tests</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- A fixed time in the jars makes the build reproducible. -->
    <project.build.outputTimestamp>2027-01-01T00:00:00Z</project.build.outputTimestamp>
    <!-- Two JVMs share a module's test classes. Each runs one test at a time, so a test can count its JVM's resources. -->
    <forkCount>2</forkCount>
    <!-- Most tests are too short for the optimising compiler and a concurrent collector to repay their cost. -->
    <test.jvm>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</test.jvm>
    <netty.version>4.2.21.Final</netty.version>
    <junit.version>5.14.5</junit.version>
    <errorprone>-Xplugin:ErrorProne</errorprone>
    <nullaway>-Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=org.ae4j -XepOpt:NullAway:JSpecifyMode=true</nullaway>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>${junit.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>net.jqwik</groupId>
        <artifactId>jqwik</artifactId>
        <version>1.9.3</version>
      </dependency>
      <dependency>
        <groupId>org.mockito</groupId>
        <artifactId>mockito-subclass</artifactId>
        <version>5.24.0</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.4.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.1.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
          <configuration>
            <compilerArgs>
              <!-- The default concatenation builds method handles on first use, which slows start-up. -->
              <arg>-XDstringConcat=inline</arg>
            </compilerArgs>
          </configuration>
          <executions>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <useModulePath>false</useModulePath>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <useModulePath>false</useModulePath>
            <argLine>--enable-native-access=ALL-UNNAMED ${test.jvm}</argLine>
            <!-- The slowest classes are in subpackages. Starting with them keeps both JVMs busy to the end. -->
            <runOrder>reversealphabetical</runOrder>
            <forkedProcessTimeoutInSeconds>900</forkedProcessTimeoutInSeconds>
            <properties>
              <configurationParameters>
                jqwik.database =
                jqwik.reporting.onlyfailures = true
              </configurationParameters>
            </properties>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
          <configuration>
            <skipIfEmpty>true</skipIfEmpty>
            <archive>
              <manifest>
                <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
              </manifest>
            </archive>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <createDependencyReducedPom>false</createDependencyReducedPom>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <palantirJavaFormat>
                <version>2.103.0</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <!-- The formatter, the linter and the nullness checker. -Dquick leaves them out. -->
    <profile>
      <id>checks</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <showWarnings>true</showWarnings>
              <compilerArgs combine.children="append">
                <arg>-Werror</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths>
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.12.10</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>-Xlint:all</arg>
                    <arg>${errorprone} ${nullaway}</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- -Dmutate=epoll, select or nio has PIT plant faults in that backend and in ae-posix, for the conformance suite to find. -->
    <profile>
      <id>mutate</id>
      <activation>
        <property>
          <name>mutate</name>
        </property>
        <file>
          <exists>src/main/java/org/ae4j/${mutate}</exists>
        </file>
      </activation>
      <properties>
        <mutate.classes>org.ae4j.${mutate}.*,org.ae4j.posix.*</mutate.classes>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.pitest</groupId>
            <artifactId>pitest-maven</artifactId>
            <version>1.22.1</version>
            <dependencies>
              <dependency>
                <groupId>org.pitest</groupId>
                <artifactId>pitest-junit5-plugin</artifactId>
                <version>1.2.3</version>
              </dependency>
            </dependencies>
            <configuration>
              <crossModule>true</crossModule>
              <targetClasses>${mutate.classes}</targetClasses>
              <!-- These run once, as a JVM loads the native code, and PIT tries many mutants in one JVM. -->
              <excludedClasses>org.ae4j.posix.Abi,org.ae4j.posix.Os,org.ae4j.posix.NativeLibrary*,org.ae4j.posix.SixthArgument*</excludedClasses>
              <targetTests>*ConformanceTest</targetTests>
              <excludedGroups>loop,slow</excludedGroups>
              <outputFormats>HTML,CSV</outputFormats>
              <parseSurefireArgLine>false</parseSurefireArgLine>
              <jvmArgs>
                <jvmArg>-Dae.testkit.patience=500</jvmArg>
                <jvmArg>-XX:TieredStopAtLevel=1</jvmArg>
                <jvmArg>-XX:+UseSerialGC</jvmArg>
              </jvmArgs>
            </configuration>
            <executions>
              <execution>
                <phase>test-compile</phase>
                <goals>
                  <goal>mutationCoverage</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- -Drelease adds the licence, a sources jar and a Javadoc jar to each published module. -->
    <profile>
      <id>release</id>
      <activation>
        <property>
          <name>release</name>
        </property>
        <file>
          <exists>src/main/java/module-info.java</exists>
        </file>
      </activation>
      <build>
        <resources>
          <resource>
            <directory>src/main/resources</directory>
          </resource>
          <resource>
            <directory>..</directory>
            <includes>
              <include>LICENSE</include>
            </includes>
            <!-- A directory for each jar, so that shading them together meets no clash. -->
            <targetPath>META-INF/licenses/${project.artifactId}</targetPath>
          </resource>
        </resources>
        <plugins>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.3.1</version>
            <executions>
              <execution>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.11.2</version>
            <configuration>
              <doclint>all,-missing</doclint>
              <failOnWarnings>true</failOnWarnings>
              <detectOfflineLinks>false</detectOfflineLinks>
              <quiet>true</quiet>
              <additionalJOption>-J-XX:TieredStopAtLevel=1</additionalJOption>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
