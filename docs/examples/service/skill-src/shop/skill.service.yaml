service: shop
name: Shop
description: Looks up and changes the shop's orders.
defaults:
  pageSize: 50
resources:
  order:
    datasetCode: d1
    actions:
      list:
        description: List orders.
        flags:
          state: where.state.$eq
          ownerId: {to: where.owner_id, op: $eq, type: number, description: The owner's user id.}
      close:
        description: Close an order.
        action: update
        args: [id]
        map:
          id: {target: id, transform: number}
          const.state: {target: state, value: closed}
      remove:
        description: Delete an order.
        action: delete
        args: [{name: id, type: number}]
    resources:
      note:
        table: order_notes
        actions:
          list:
            description: List an order's notes.
            args: [{name: order, to: where.order_id.$eq, type: number}]
