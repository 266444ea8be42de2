<?php

/** A router for PHP's built-in server: a SOAP service with the operations repeat($text) and refuse($text). */

if ($_SERVER['REQUEST_METHOD'] === 'GET') {
    exit(<<<XML
        <definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
            xmlns:t="urn:test" xmlns:xsd="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:test">
        <message name="text"><part name="text" type="xsd:string"/></message>
        <portType name="port">
            <operation name="repeat"><input message="t:text"/><output message="t:text"/></operation>
        </portType>
        <binding name="binding" type="t:port">
            <soap:binding style="rpc" transport="http://schemas.xmlsoap.org/soap/http"/>
            <operation name="repeat">
                <input><soap:body use="literal" namespace="urn:test"/></input>
                <output><soap:body use="literal" namespace="urn:test"/></output>
            </operation>
        </binding>
        <service name="service">
            <port name="port" binding="t:binding"><soap:address location="http://{$_SERVER['HTTP_HOST']}/"/></port>
        </service>
        </definitions>
        XML);
}
$service = new SoapServer(null, ['uri' => 'urn:test']);
$service->setObject(new class () {
    public function repeat($text)
    {
        return $text;
    }

    public function refuse($text)
    {
        throw new SoapFault('Server', $text);
    }
});
$service->handle();
