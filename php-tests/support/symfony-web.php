<?php

/** The web side of a Symfony application. Each case sets some context by a name, waits, and says what it then sees. */

use Symfony\Bridge\Twig\Extension\FormExtension;
use Symfony\Bridge\Twig\Extension\TranslationExtension;
use Symfony\Bridge\Twig\Form\TwigRendererEngine;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\ContainerInterface;
use Symfony\Component\Form\Extension\Core\Type\TextType;
use Symfony\Component\Form\FormFactoryBuilder;
use Symfony\Component\Form\FormRenderer;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpKernel\HttpKernelInterface;
use Symfony\Component\Messenger\Stamp\ConsumedByWorkerStamp;
use Symfony\Component\Messenger\Stamp\ReceivedStamp;
use Symfony\Component\Messenger\Stamp\RouterContextStamp;
use Symfony\Component\Routing\Route;
use Symfony\Component\Routing\RouteCollection;
use Symfony\Component\Security\Core\Authentication\Token\PreAuthenticatedToken;
use Symfony\Component\Security\Core\Authentication\Token\Storage\TokenStorage;
use Symfony\Component\Security\Core\User\InMemoryUser;
use Symfony\Component\Validator\Constraint;
use Symfony\Component\Validator\ConstraintValidator;

require_once __DIR__ . '/symfony.php';
load('Symfony/Component/Security/Core', 'Symfony/Component/Translation', 'Symfony/Component/Validator');
load('Symfony/Component/Form', 'Symfony/Bridge/Twig', 'Twig');

class Taken extends Constraint
{
}

class TakenValidator extends ConstraintValidator
{
    public function validate($value, Constraint $constraint): void
    {
        $value[0]();
        $this->context->addViolation("$value[1] is taken");
    }
}

class Pages
{
    public function routes(): RouteCollection
    {
        $routes = new RouteCollection();
        $routes->add('page', new Route('/{_locale}/{name}', ['_controller' => 'pages::page']));
        return $routes;
    }

    public function page(Request $request): Response
    {
        return new Response($request->attributes->get('body')());
    }

    public function __invoke(ArrayObject $message): void
    {
        $message[1] = $message[0]();
    }
}

final class Web
{
    public const CASES = ['subRequest', 'user', 'lazyUser', 'locale', 'message', 'form', 'validation'];
    private const LOCALES = ['a' => 'de', 'b' => 'fr', 'c' => 'en'];

    private ?Twig\Environment $twig = null;

    private function __construct(public readonly ShopKernel $kernel, public readonly ContainerInterface $services)
    {
    }

    /** Each has new services, and no package of ours. */
    public static function boot(): self
    {
        if (!getenv('APP_DIRECTORY')) {
            mkdir($directory = sys_get_temp_dir() . '/phaenon-' . bin2hex(random_bytes(6)));
            register_shutdown_function(fn () => exec('rm -rf ' . escapeshellarg($directory)));
            putenv("APP_DIRECTORY=$directory");
        }
        @mkdir($translations = getenv('APP_DIRECTORY') . '/translations');
        foreach (['de' => 'hallo', 'fr' => 'salut', 'en' => 'hello'] as $locale => $text) {
            file_put_contents("$translations/messages.$locale.ini", "greeting = $text");
        }
        ($kernel = new ShopKernel(self::configure(...), hasBundle: false))->boot();
        return new self($kernel, $kernel->getContainer());
    }

    public function context(): string
    {
        return implode(' ', [
            $this->get('request_stack')->getCurrentRequest()?->getPathInfo() ?? '-',
            $this->get('tokens')->getToken()?->getUserIdentifier() ?? '-',
            $this->get('translator')->trans('greeting'),
            $this->get('router')->generate('page', ['name' => 'x'], 0),
            $this->get('router')->getContext()->getParameter('site'),
        ]);
    }

    public function subRequest(Closure $wait, string $name): string
    {
        $host = $name === 'c' ? 'localhost' : $name;
        $request = Request::create("http://$host/" . self::LOCALES[$name] . "/$name");
        $request->attributes->set('body', fn () => $wait() ?? $this->context());
        return $this->get('http_kernel')->handle($request, HttpKernelInterface::SUB_REQUEST, false)->getContent();
    }

    public function user(Closure $wait, string $name): string
    {
        $this->logIn($name);
        return $wait() ?? $this->context();
    }

    /** As a lazy firewall does. */
    public function lazyUser(Closure $wait, string $name): string
    {
        $this->get('tokens')->setInitializer(fn () => $this->logIn($wait() ?? $name));
        return $this->context();
    }

    public function locale(Closure $wait, string $name): string
    {
        $look = fn () => $wait() ?? $this->context();
        if ($this->switcher()) {
            return $this->switcher()->runWithLocale(self::LOCALES[$name], $look);
        }
        $this->get('translator')->setLocale(self::LOCALES[$name]);
        $this->get('router')->getContext()->setParameter('_locale', self::LOCALES[$name]);
        return $look();
    }

    public function message(Closure $wait, string $name): string
    {
        $message = new ArrayObject([fn () => $wait() ?? $this->context()]);
        $stamp = new RouterContextStamp('', 'GET', $name, 'https', 80, 443, '/', '');
        $this->get('bus')->dispatch($message, [$stamp, new ReceivedStamp('any'), new ConsumedByWorkerStamp()]);
        return $message[1];
    }

    /** The forms have one name, and each a theme and a label of its own. */
    public function form(Closure $wait, string $name): string
    {
        $forms = (new FormFactoryBuilder())->getFormFactory();
        $form = $forms->createNamed('same', TextType::class, $name, ['label' => "for $name"]);
        $variables = ['form' => $form->createView(), 'theme' => "theme $name", 'wait' => $wait];
        return ($this->twig ??= self::twig())->render('page', $variables);
    }

    public function validation(Closure $wait, string $name): string
    {
        $violations = $this->get('validator')->validate([$wait, $name], new Taken());
        return implode(', ', array_map(fn ($violation) => $violation->getMessage(), [...$violations]));
    }

    public function get(string $id): object
    {
        return $this->services->get("the.$id");
    }

    /** Symfony 5.4 has none. */
    public function switcher(): ?object
    {
        return $this->services->get('the.translation.locale_switcher', ContainerInterface::NULL_ON_INVALID_REFERENCE);
    }

    private function logIn(string $name): void
    {
        $this->get('tokens')->setToken(new PreAuthenticatedToken(new InMemoryUser($name, null), 'main'));
    }

    private static function twig(): Twig\Environment
    {
        $theme = fn ($name) => '{% block form_row %}{{ form_widget(form) }} {{ form_label(form) }}{% endblock %}'
            . '{% block form_widget %}{{ [0]|map(wait)|join }}{{ value }} {{ mark }}{% endblock %}'
            . "{% block form_label %}{{ label }} {{ mark }} in theme $name{% endblock %}";
        $twig = new Twig\Environment(new Twig\Loader\ArrayLoader([
            'page' => '{% form_theme form theme %}{{ form_row(form, {wait: wait, mark: theme|last|upper}) }}',
            'theme a' => $theme('a'), 'theme b' => $theme('b'), 'theme c' => $theme('c'),
        ]));
        $renderer = new FormRenderer(new TwigRendererEngine([], $twig));
        $runtimes = [FormRenderer::class => fn () => $renderer];
        $twig->addRuntimeLoader(new Twig\RuntimeLoader\FactoryRuntimeLoader($runtimes));
        $twig->setExtensions([new FormExtension(), new TranslationExtension()]);
        return $twig;
    }

    private static function configure(ContainerBuilder $container): void
    {
        $container->loadFromExtension('framework', [
            'router' => ['resource' => 'pages::routes', 'type' => 'service', 'utf8' => true],
            'translator' => ['fallbacks' => ['en']],
            'validation' => true,
            'messenger' => ['buses' => ['bus' => ['middleware' => ['router_context']]]],
        ]);
        $container->register('pages', Pages::class)->setPublic(true)
            ->addTag('routing.route_loader')->addTag('messenger.message_handler');
        $container->register('tokens', TokenStorage::class);
        $container->setParameter('calls', ['router.request_context' => [
            ['setParameter', ['site', 'shop']], ['setParameter', ['_locale', 'en']],
        ]]);
        $ids = ['request_stack', 'tokens', 'translator', 'router', 'http_kernel', 'bus', 'validator'];
        class_exists(Symfony\Component\Translation\LocaleSwitcher::class) && $ids[] = 'translation.locale_switcher';
        array_map(fn ($id) => $container->setAlias("the.$id", $id)->setPublic(true), $ids);
    }
}
