--TEST--
Twig templates overlap on one environment
--SKIPIF--
<?php
require __DIR__ . '/../support/libraries.php';
needs(['pcntl'], [], ['Twig/autoload.php']);
?>
--FILE--
<?php
require __DIR__ . '/../support/libraries.php';
load('Twig');

$twig = new Twig\Environment(new Twig\Loader\ArrayLoader([
    'layout' => '<{% block body %}{% endblock %}>',
    'part' => '{% set text %}{{ name }}={{ fetch(url) }}{% endset %}{{ text|upper }}',
    'page' => '{% extends "layout" %}{% block body %}{{ name }}:{{ include("part") }}:{{ name }}{% endblock %}',
]));
$twig->addFunction(new Twig\TwigFunction('fetch', fn ($url) => file_get_contents($url)));
show('pages', meeting(Server::http(), fn ($url) => $twig->render('page', ['name' => basename($url), 'url' => $url])));
?>
--EXPECT--
pages: ["<a:A=A:a>","<b:B=B:b>","<c:C=C:c>"]
