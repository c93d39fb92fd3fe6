app: oscar
set: sealed
title: Tidy up the storefront, the basket and the checkout
description: >-
  Touches the catalogue, basket, checkout, account pages and dashboard. The sample data has 24 teas (a few sold out),
  the customers ann and bo, a manager for `/dashboard/`, and no orders. The shop ships to the UK only and checkout takes
  no payment. Placing an order sends mail over SMTP to `EMAIL_HOST`:`EMAIL_PORT`.
change: {file: oscar/templates/oscar/catalogue/browse.html, find: Show results for, replace: Browse by category}
items:
  recently_viewed:
    loose: Recently viewed products on a product page are listed most recent first
    bug: {file: oscar/apps/customer/history.py, find: ids.reverse(), replace: ids.sort()}
  sold_out_contrast:
    loose: The "Unavailable" label on sold-out teas meets WCAG AA contrast
    bug: {file: oscar/static/oscar/css/styles.css, after: ".availability.outofstock {", find: "#dc3545", replace: "#e4606d"}
  stock_limit:
    loose: Adding the same tea over and over is refused once the basket holds all of its stock
    bug:
      file: oscar/apps/basket/forms.py
      find: desired_qty = current_qty + self.cleaned_data.get("quantity", 1)
      replace: desired_qty = max(current_qty, self.cleaned_data.get("quantity", 1))
  line_totals:
    loose: With a few teas in different quantities, the basket's line totals add up to the order total
    bug:
      file: oscar/templates/oscar/basket/partials/basket_content.html
      find: "{{ line.line_price_incl_tax|"
      replace: "{{ line.unit_price_incl_tax|"
  update_in_place:
    loose: Updating a quantity in the basket doesn't trigger a full page load
    bug: {file: oscar/static/oscar/js/oscar/ui.js, find: ".on('submit', '#basket_formset',", replace: ".on('submit', '#basket_form',"}
  voucher_focus:
    loose: Opening the voucher form in the basket puts the cursor in the code field
    bug: {file: oscar/static/oscar/js/oscar/ui.js, find: "$('#id_code').focus();", replace: "$('#code').focus();"}
  mini_basket_on_top:
    loose: The header's mini basket dropdown opens over the nav bar, with no part of it hidden
    bug: {file: oscar/static/oscar/css/styles.css, after: ".basket-mini .dropdown-menu {", find: "z-index: 9999;", replace: "z-index: 0;"}
  phone_basket:
    loose: On a phone, the catalogue shows a basket button without having to open the menu
    bug:
      file: oscar/templates/oscar/partials/nav_primary.html
      find: ml-auto d-inline-block d-md-none
      replace: ml-auto d-none d-sm-inline-block d-md-none
  guest_basket:
    loose: Teas added as a guest are still in the basket after logging in
    bug: {file: oscar/apps/basket/middleware.py, find: "self.merge_baskets(basket, cookie_basket)", replace: "basket.reset_offer_applications()"}
  review_stars:
    loose: A new review shows the number of stars that the reviewer picked
    bug: {file: oscar/static/oscar/js/oscar/ui.js, find: ".val($(this).index() + 1)", replace: ".val($(this).index())"}
  postcode:
    loose: The address book rejects a malformed UK postcode
    bug: {file: oscar/apps/address/abstract_models.py, find: "if self.postcode and self.country_id:", replace: "if self.postcode and not self.country_id:"}
  confirmation_mail:
    loose: Placing an order emails the customer a confirmation with the order number in the subject
    bug: {file: oscar/templates/oscar/communication/emails/commtype_order_placed_subject.txt, find: order.number, replace: order.id}
  stock_drops:
    loose: After ordering several of one tea, the availability on its page drops by that many
    bug: {file: oscar/apps/order/utils.py, find: line.stockrecord.allocate(line.quantity), replace: line.stockrecord.allocate(1)}
  own_orders:
    loose: One customer's orders don't show up in another customer's order history
    bug:
      file: oscar/apps/customer/views.py
      after: class OrderHistoryView
      find: qs = self.model._default_manager.filter(user=self.request.user)
      replace: qs = self.model._default_manager.filter(user__isnull=False)
  orders_csv:
    loose: In the dashboard's orders CSV, "Number of items" counts every unit when a tea was ordered more than once
    bug: {file: oscar/apps/dashboard/orders/views.py, find: '"num_items": order.num_items,', replace: '"num_items": order.num_lines,'}
variants:
  a: [recently_viewed, stock_limit, update_in_place, mini_basket_on_top, postcode, confirmation_mail, orders_csv]
  b: [sold_out_contrast, line_totals, voucher_focus, phone_basket, guest_basket, review_stars, stock_drops, own_orders]
