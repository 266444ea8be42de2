<?php

use Twig\Environment;
use Twig\Extension\SandboxExtension;
use Twig\Loader\ArrayLoader;
use Twig\Sandbox\SecurityPolicy;
use Twig\TwigFunction;

require_once __DIR__ . '/../table.php';

$case = fn (Closure $body) => function () use ($body): bool {
    require_once __DIR__ . '/../libraries.php';
    load('Twig');
    $twig = new Environment(new ArrayLoader([
        'page' => '{{ name }}{{ call(wait) }}{{ name|upper }}',
        'a' => '{{ include("page", sandboxed = true) }}',
        'b' => '{{ call(wait) }}{{ name|lower }}',
    ]));
    $twig->addFunction(new TwigFunction('call', fn ($wait) => $wait()));
    return $body($twig);
};

return [
    'library' => 'Twig',
    'Overlaps' => [
        'rendering' => $case(function (Environment $twig) {
            return overlapping(fn ($wait, $name) => $twig->render('page', compact('wait', 'name')), $pages)
                && $pages === ['a' => 'aA', 'b' => 'bB'];
        }),
    ],
    "Each task's own" => [
        'being in the sandbox' => $case(function (Environment $twig) {
            $policy = new SecurityPolicy([], ['escape', 'upper'], [], [], ['call']);
            $twig->addExtension($sandbox = new SandboxExtension($policy));
            $overlaps = overlapping(fn ($wait, $name) => $twig->render($name, ['name' => $name, 'wait' => fn () => [
                $wait(), $sandbox->isSandboxed() ? '+' : '-',
            ][1]]), $pages);
            return $overlaps && $pages === ['a' => 'a+A', 'b' => '-b'];
        }),
    ],
    'Takes turns' => [
        'compiling' => $case(function (Environment $twig) {
            $twig->registerUndefinedFunctionCallback(function (string $name) use (&$during) {
                $during();
                return new TwigFunction($name, 'time');
            });
            return !overlapping(function ($wait, $name) use ($twig, &$during) {
                $during = $wait;
                $twig->createTemplate("{{ of_$name() }}");
            });
        }),
    ],
];
