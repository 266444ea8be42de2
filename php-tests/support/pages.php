<?php

/** A page of each framework that fans out, for PHP-FPM. Each task queries, and calls a service that waits for all. */

use Illuminate\Foundation\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Http;
use Illuminate\Support\Facades\Route;
use Phaenon\Concurrent\Scope;
use Symfony\Component\HttpClient\CurlHttpClient;

require_once __DIR__ . '/libraries.php';
require_once __DIR__ . '/processes.php';
require_once __DIR__ . '/fastcgi.php';

/** For SKIPIF sections. */
function needsFpm(): void
{
    Phaenon\Tests\fpm_binary() || die('skip needs PHP-FPM');
}

/** Requests a page twice from one worker, and shows the orders that each request has stored. */
function visit(Site $site, string $page): void
{
    putenv('ORIGIN=' . Server::http()->url(''));
    $script = "$site->directory/index.php";
    file_put_contents($script, '<?php require ' . var_export(__FILE__, true) . "; $page(Site::inherited());");
    $fpm = Phaenon\Tests\start_fpm();
    foreach (['first', 'second'] as $request) {
        show("$request request", Phaenon\Tests\fastcgi($fpm, $script));
        show('stored', $site->takeOrders());
    }
}

/** Runs a task for each of the three users, and gives it the URL of its quote. */
function fanOut(Closure $task): string
{
    $meeting = getenv('ORIGIN') . '/meet/' . uniqid() . (getenv('IN_TURN') ? '/1' : '/3');
    $each = fn (int $id) => $task($id, "$meeting/quote$id");
    return implode(' ', Scope::run(fn () => fan([1, 2, 3], $each), timeout: 10));
}

/** The second user's payment is refused, after a while. */
function charge(int $id): string
{
    return after(5, $id) === 2 ? throw new DomainException() : 'paid';
}

function laravelPage(Site $site): void
{
    require __DIR__ . '/laravel.php';
    $app = laravel($site);
    Route::get('/checkout', fn () => fanOut(function (int $id, string $url) {
        $user = User::find($id);
        $quote = Http::withOptions(['proxy' => ''])->get($url)->body();
        $outcome = thrown(fn () => DB::transaction(function () use ($user, $quote) {
            $user->orders()->create(['item' => $quote]);
            return charge($user->id);
        }));
        return profile($user) . ":$outcome";
    }));
    handle($app, '/checkout')->send();
}

function handle(object $app, string $path): object
{
    $kernel = new class ($app, $app['router']) extends Kernel {
        protected $bootstrappers = [];
    };
    return $kernel->handle(Request::create($path));
}

function dashboardScript(Site $site, string $way): string
{
    $script = "$site->directory/$way.php";
    file_put_contents($script, '<?php require ' . var_export(__FILE__, true) . "; dashboardPage('$way');");
    return $script;
}

/** Prints the milliseconds that the kernel took, connecting included, and the response. */
function dashboardPage(string $way): void
{
    putenv('no_proxy=*');
    $way === 'with the package' && require __DIR__ . '/packages.php';
    ini_set('phaenon.plain_calls', $way === 'in turn' ? '0' : '1');
    require __DIR__ . '/laravel.php';
    $app = laravel(Site::inherited());
    require __DIR__ . '/../../examples/dashboard.php';
    Route::get('/one', fn () => [Http::get(getenv('DASHBOARD_API') . '/one')->body()]);
    $start = hrtime(true);
    $response = handle($app, $way === 'one call' ? '/one' : '/dashboard');
    echo '[', (hrtime(true) - $start) / 1e6, ',', $response->getContent(), ']';
}

function doctrinePage(Site $site): void
{
    require __DIR__ . '/doctrine.php';
    load('Twig', 'Symfony/Component/HttpClient');
    $manager = entityManager($site);
    $client = new CurlHttpClient(['no_proxy' => '*']);
    $twig = new Twig\Environment(new Twig\Loader\ArrayLoader([
        'row' => '{{ user.name }}:{{ user.purchases|length }}:{{ outcome }}',
    ]));
    echo fanOut(function (int $id, string $url) use ($manager, $client, $twig) {
        $user = $manager->find(Customer::class, $id);
        $quote = $client->request('GET', $url)->getContent();
        $outcome = thrown(fn () => $manager->getConnection()->transactional(function () use ($manager, $user, $quote) {
            $manager->persist(new Purchase($quote, $user));
            $manager->flush();
            return charge($user->id);
        }));
        return $twig->render('row', compact('user', 'outcome'));
    });
}

function wordpressPage(Site $site): void
{
    require __DIR__ . '/wordpress.php';
    $wpdb = wordpress($site);
    add_shortcode('quotes', fn () => fanOut(function (int $id, string $url) use ($wpdb) {
        $quote = wp_remote_retrieve_body(wp_remote_get($url, ['timeout' => 20]));
        $wpdb->insert('orders', ['user_id' => $id, 'item' => $quote]);
        $stored = $wpdb->get_var("SELECT item FROM orders WHERE id = $wpdb->insert_id");
        return renderPost([1 => 'one', 'two', 'three'][$id]) . ":$stored";
    }));
    wp(['name' => 'one']);
    the_post();
    echo trim(apply_filters('the_content', '[quotes]')), ' in ', get_the_title();
}
