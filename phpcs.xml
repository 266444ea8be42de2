<?xml version="1.0"?>
<ruleset name="Phaenon">
    <file>.</file>
    <exclude-pattern type="relative">^(target|vendor|dist|pie)/*</exclude-pattern>
    <arg name="basepath" value="."/>
    <arg name="extensions" value="php,inc/php,phpt/php"/>
    <arg value="s"/>

    <rule ref="PSR12"/>
    <rule ref="Generic.Files.LineLength">
        <properties>
            <property name="lineLimit" value="120"/>
            <property name="absoluteLineLimit" value="120"/>
        </properties>
    </rule>

    <!-- Nothing here is autoloaded by file name: scripts declare what they use, and stubs come in groups. -->
    <rule ref="PSR1.Files.SideEffects"><severity>0</severity></rule>
    <rule ref="PSR1.Classes.ClassDeclaration"><severity>0</severity></rule>
    <!-- PHP dictates the method names of stream wrappers and filters, and hosts those of a $sapi object. -->
    <rule ref="PSR1.Methods.CamelCapsMethodName"><severity>0</severity></rule>

    <!-- A PHPT file is a template to phpcs: its code stands between sections of text. -->
    <rule ref="PSR12.Files.FileHeader"><exclude-pattern>*.phpt</exclude-pattern></rule>
    <rule ref="PSR12.Files.OpenTag"><exclude-pattern>*.phpt</exclude-pattern></rule>
    <rule ref="PSR2.Files.ClosingTag"><exclude-pattern>*.phpt</exclude-pattern></rule>
    <rule ref="PSR2.Files.EndFileNewline"><exclude-pattern>*.phpt</exclude-pattern></rule>
</ruleset>
