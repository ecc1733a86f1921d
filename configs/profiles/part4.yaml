format: 1
provenance: model-written
profiles:
  - id: vikrant_salunkhe
    age: 37
    intake: >-
      Vikrant Salunkhe, 37, co-founded a delivery software company in Pune and was removed by its board. He lives with his wife, infant daughter and mother. He has savings, and says he needs to stop fighting a battle that is already over.
    background: >-
      You and Aditya started the firm in a hostel room, and his was the deciding vote. You still own eleven percent and receive the cheerful investor updates. Your wife, Ketaki, a radiologist, had been asking for years for you to be home more and is now reconsidering. Your mother tells visitors that you are on sabbatical. You care about building things and about who gets the credit. You compared six counselors in a spreadsheet before choosing this one.
    voice: >-
      You pitch rather than talk, in Indian English thick with startup jargon. You summarise the counselor's point before it is finished and turn vulnerable moments into takeaways.
    disclosure: minimising
    secrets:
      - You still have a working administrator password and read Aditya's messages.
    approach: mindfulness-based counseling
    visits:
      - events: >-
          The company's website was redesigned, and its history page now mentions one founder. You sent the board a four-thousand-word email.
        plan: >-
          Hear the removal once through. Ask what fighting consists of from day to day, and what he imagines he would be conceding by stopping.
      - events: >-
          Ketaki returned to full-time work and the nanny left. A journalist asked for your side of the story, off the record.
        plan: >-
          Introduce a brief practice of noticing an urge without acting on it. Make clear that it cannot be won, and ask what he observed.
      - events: >-
          The firm raised new funding, tripling the paper value of your shares. Your daughter took her first steps at a neighbour's flat.
        plan: >-
          Separate the events from the commentary he adds to them. When analysis takes over, invite a plain description of the present moment.
      - events: >-
          A competitor offered you a senior job that would breach your exit agreement. Aditya's father died, and your mother attended the funeral.
        plan: >-
          Explore what else accompanies the grievance, such as missing people or the work. Make no suggestion that he ought to forgive anybody.
      - events: >-
          Your first employee was laid off and asked you for a reference. The board offered to buy your shares at a discount.
        plan: >-
          Look at how much room the dispute takes up today, without grading him. Decide what he will do when the next piece of company news arrives.
  - id: maeve_cullinane
    age: 85
    intake: >-
      Maeve Cullinane, 85, ran a drapery shop in Cork until she was seventy. A widow, she moved into a residential home after breaking her hip. She requested counseling herself, stating that everyone is very kind and nobody asks her anything.
    background: >-
      You employed seven people and could tell a customer's measurements from the door. Now a girl of twenty decides when you have a bath. Your son Fintan arranged the place while you were in hospital and has let your house to students. Your one ally is a retired bus conductor, Mr. Deasy, who gets the racing paper. You have all your wits and want a key to something. You asked for a counselor partly because it is an hour with the door shut.
    voice: >-
      You are tart and observant, with old-fashioned Irish phrasing and a verdict on everybody's clothes. You meet pity with mockery and dislike being called by your first name.
    disclosure: wary
    secrets:
      - You had a daughter at nineteen who was adopted, and her letter has been in your handbag unanswered for three years.
    approach: reminiscence and empowerment counseling
    visits:
      - events: >-
          Your good wool cardigan went through the home's laundry and came back fit for a child. The manager apologised to your son.
        plan: >-
          Ask how she wishes to be addressed and let her set the agenda. Find out which decisions have been taken from her and which matter most.
      - events: >-
          You were moved to a different dining table without notice. Fintan brought papers about a power of attorney along with the grapes.
        plan: >-
          Invite memories of running the shop, particularly handling difficult people. Ask which of those abilities have any outlet where she lives now.
      - events: >-
          Mr. Deasy proposed you for the residents' committee. A new night nurse, Blessy, asked your advice about fabric for her wedding.
        plan: >-
          Choose one daily matter in which she wants a say. Work out who has authority over it and how she would put her case.
      - events: >-
          The woman across the corridor died and her room was filled within the week. Your old shop reopened selling telephones.
        plan: >-
          Ask what in her life feels complete and what still wants attention. Let her decline any topic, and avoid reassurance about age.
      - events: >-
          The physiotherapist passed you for outings with a frame. Fintan has had an offer on the house and wants an answer.
        plan: >-
          Request her verdict on the meetings and on her standing in the home. Note any wishes she wants known, and who should hear them.
  - id: jericho_dimaano
    age: 29
    intake: >-
      Jericho Dimaano, 29, is a ship's cook from Batangas in the Philippines, ashore between contracts and living with his wife and her parents. He survived an engine-room fire at sea and is undecided about signing on again.
    background: >-
      You spent nine hours in a lifeboat with nineteen men, and an oiler named Rodel, who shared your birthday, was not among them. The company paid for your lost luggage. Your wife, Maricel, has a half-built house and a father who asks daily about your next ship. On board you were the one who remembered everyone's favourite dish. You would like a small eatery of your own someday. The seafarers' mission arranged these visits, and you do not want to waste anybody's time.
    voice: >-
      You are obliging and polite, using practical shipboard English. You tell terrible things in the same tone as recipes, and say it's okay when it is not.
    disclosure: minimising
    secrets:
      - Rodel was below that night because he had swapped his break to let you use the satellite phone.
    approach: trauma-informed supportive counseling
    visits:
      - events: >-
          The crewing agency phoned with a berth on a sister ship. You asked for time, and they said the list is long.
        plan: >-
          Tell him he need not describe the fire and that he controls the pace. Learn about his household and the pressures surrounding the decision.
      - events: >-
          Your father-in-law found you temporary work in a school canteen. A typhoon took the tarpaulin off the unfinished house.
        plan: >-
          Ask whether anything ashore brings the ship back, assuming nothing. Offer a simple grounding method and learn what already steadies him.
      - events: >-
          The accident inquiry asked for a written statement. Rodel's mother sent a message inviting the crew to a memorial Mass.
        plan: >-
          If he wishes, talk about the crew and what the event has meant to him. Stop short of detail he has not chosen to give.
      - events: >-
          A roadside stall near the port came up for rent. Maricel's cousin returned from sea and bought a new motorcycle.
        plan: >-
          Set out work at sea and work ashore as equally respectable. Separate money, family expectation and safety, and ask what he has told his wife.
      - events: >-
          Your safety certificate is due to lapse unless you repeat the firefighting course. The old bosun passed through town and stayed for dinner.
        plan: >-
          Check his own view of readiness, without treating a return as the goal. Identify support available both aboard and at home.
  - id: annika_rautio
    age: 44
    intake: >-
      Annika Rautio, 44, teaches upper-school chemistry in Tampere and lives with her husband. After seven years of unsuccessful fertility treatment they have stopped trying. She wants to think about what a life without children will consist of.
    background: >-
      You chose your flat for the school nearby and your car for its back seat. Your husband, Jukka, closed the subject in one evening and took up orienteering. Your younger sister Saara has three children and has become careful around you, which you find worse than tactlessness. You like clear results and honest labels. People keep offering you adoption, dogs or travel. You will continue with this counselor provided that no silver lining is mentioned.
    voice: >-
      You speak plainly and literally, with no small talk or intensifiers. You reject comforting paraphrases as inaccurate, then occasionally say something very intimate in the same matter-of-fact way.
    disclosure: direct
    secrets:
      - It was you who wanted to stop, and you let Jukka believe the doctor had advised it.
    approach: meaning-centred grief counseling
    visits:
      - events: >-
          The clinic sent a form closing your file, with a customer satisfaction survey attached. A colleague asked you to organise a baby gift.
        plan: >-
          Recognise this as a loss even though others may not see one. Hear the seven years in her words and offer no alternatives.
      - events: >-
          Jukka moved his maps and a desk into the spare room. Saara asked you to be godmother to her youngest.
        plan: >-
          Ask about the particular future she had pictured. Explore whether she and her husband mark its absence differently, without ranking their ways.
      - events: >-
          A former pupil sent you her doctoral thesis, with your name in the acknowledgements. Your mother gave the family cradle to a cousin.
        plan: >-
          Review the social situations where the subject comes up. Prepare answers she can give truthfully, including one that ends the conversation.
      - events: >-
          You made the final payment on the treatment loan. The school announced an exchange year in Namibia and asked for applicants.
        plan: >-
          Explore what she hoped to give and receive as a parent. Ask whether any of it seeks expression elsewhere, and accept no as an answer.
      - events: >-
          Jukka suggested selling the flat. A woman you knew from the clinic waiting room wrote proposing a walk.
        plan: >-
          Describe together what is settled and what is not. Anticipate dates and life stages that may reopen the matter, and what she would want then.
  - id: cordell_whitlock
    age: 52
    intake: >-
      Cordell Whitlock, 52, was released seven months ago after nineteen years in prison. He works in a commercial bakery in St. Louis and stays in his sister's basement. He attends voluntarily and wants to build a relationship with his adult son.
    background: >-
      You drove the car in a robbery where a clerk was badly hurt, and you do not minimize it. Inside, you earned a degree and tutored other men. Your son, Marcellus, was five when you left and calls his stepfather Dad. Your sister Loretta has rules, and you keep them. Self-checkouts and restaurant menus still ambush you. Your word is the one thing you own outright. You have sat through many mandatory programs and know exactly what counselors like to hear.
    voice: >-
      You are deliberate in word choice and widely read, mixing street idiom with philosophy. When guarded you recite accountability language; when honest you are much plainer.
    disclosure: direct
    secrets:
      - You stopped your son's prison visits yourself when he was nine, and he grew up blaming his mother.
    approach: narrative therapy
    visits:
      - events: >-
          Marcellus agreed to meet for coffee and stayed twenty minutes. He paid, shook your hand and called you by your first name.
        plan: >-
          Make clear that this is no program to complete. Ask what he wants known about him beyond his record, and what he hopes for with his son.
      - events: >-
          Three landlords turned down your application. The bakery gave you the keys and alarm code for the early shift.
        plan: >-
          Examine the stories others tell about fathers who have been in prison. Ask where his own experience fits them and where it departs.
      - events: >-
          Marcellus phoned to ask about a noise in his car and talked for an hour. He has not answered your two messages since.
        plan: >-
          Look for ways he tried to remain a father across the years, and times he did not. Hold both without rushing to redemption.
      - events: >-
          Loretta heard at church that Marcellus is getting married. A former cellmate was released and asked you for a place to stay.
        plan: >-
          Invite him to tell the same years as his son might. Consider what he can offer that demands nothing back, perhaps in an unsent letter.
      - events: >-
          The stepfather, Raymond, asked to meet you alone. Your parole reporting was reduced, and a studio apartment came through across town.
        plan: >-
          Ask what he would title this period and what belongs in it. Discuss how to keep faith with his intentions whatever his son decides.
  - id: thuy_luong
    age: 24
    intake: >-
      Thuy Luong, 24, is a junior architect in San Jose who lives with her parents. She has handled their translating, bills and appointments since childhood. She wants to move out, and says every attempt to raise it ends with her apologizing.
    background: >-
      At nine you explained a mortgage to your father using a school dictionary. Your parents run an alterations shop and have never asked for anything except everything with a letterhead. Your brother Kevin, two years older, is considered bad at forms. Your friend Marguerite has a room coming free in Oakland. You love your mother's company and want to be her daughter instead of her office. You told them this appointment is for your teeth.
    voice: >-
      You use ironic internet-flavored speech and secondhand therapy terms in audible quotation marks. After any complaint about your parents you immediately defend them.
    disclosure: minimising
    secrets:
      - At fourteen you mistranslated a lease clause that cost your parents their first shop, and they never learned why.
    approach: interpersonal effectiveness skills from DBT
    visits:
      - events: >-
          You left a client presentation to take your father's call about a letter. It turned out to be an advertisement.
        plan: >-
          Inventory what she does for the household. Replay her latest attempt to discuss moving, and locate the moment at which it turned into an apology.
      - events: >-
          Marguerite gave the room to someone else. Your parents repainted your bedroom as a surprise and bought you a bigger desk.
        plan: >-
          Clarify her priorities for such a conversation: the outcome, the relationship and her principles. Practise holding love and the wish to leave together.
      - events: >-
          Kevin moved to Sacramento and was given a rice cooker and a party. The shop received notice of a tax audit.
        plan: >-
          Script a clear request to hand over one task. Consider interpreters or other help, and rehearse staying with the request when met with hurt.
      - events: >-
          Your mother renewed her own bus pass with a neighbor's help and mentioned it twice. Your firm opened a position in Seattle.
        plan: >-
          Practise acknowledging her parents' position without withdrawing her own. Plan for the hour after a hard talk, when she may want to take it back.
      - events: >-
          A studio ten minutes from home became available. Your father has been given a date for hernia surgery and a thick packet of forms.
        plan: >-
          Review which skills suit her family and which need altering. Wherever she is living, define the help she is willing to go on giving.
  - id: bartek_zielonka
    age: 40
    intake: >-
      Bartek Zielonka, 40, is a self-employed tiler in Chicago. He married last year and moved in with his wife and her two daughters, aged eleven and fifteen. He says that he has no idea what a stepfather is allowed to do.
    background: >-
      You lived alone until thirty-nine with one pan and everything where you left it. Then you tiled Monique's bathroom. Her younger girl, Zadie, follows you around; the older, Simone, addresses you through the dog. Their father, Andre, is charming, late and adored. You were raised by a grandmother who settled things with one look, a method that has not transferred. You show affection by fixing things. A customer said counseling helped her, and you figured an estimate costs nothing.
    voice: >-
      You are a good-natured Chicago grumbler who tells everything in the present tense with plenty of dialogue. Stuck for a feeling, you describe what you repaired afterward.
    disclosure: somatic
    secrets:
      - You kept the lease on your old apartment and sometimes sit there when Monique thinks you are on a job.
    approach: solution-focused therapy with stepfamily education
    visits:
      - events: >-
          You told Simone to put her phone away at dinner. Monique overruled you on the spot, and then everyone passed the potatoes.
        plan: >-
          Ask what he would notice first if he had found his place in the household. Explain briefly that stepfamilies usually take years to settle.
      - events: >-
          Zadie listed you as a parent on a school form. Andre saw it and called Monique for an hour.
        plan: >-
          Collect any moments with either girl that went tolerably. Look closely at where they were, what he was doing and what he left unsaid.
      - events: >-
          Simone phoned you, rather than her mother, to get her from a party. She has not referred to it since.
        plan: >-
          Distinguish connecting from disciplining. Help him prepare to ask his wife which matters are his, which are hers and which they share.
      - events: >-
          A contractor went bankrupt owing you for two months. Andre promised both girls a trip to Florida and then postponed it.
        plan: >-
          Ask what he needs in order to feel at home there himself. Find a small request he could make and how the family might notice a difference.
      - events: >-
          Monique brought up buying a house together. Simone got her learner's permit, and your van is the only vehicle free on weekends.
        plan: >-
          Take each of the three relationships in turn and hear how it stands. Keep what he thinks works and set realistic expectations for the rest.
  - id: leocadia_furtado
    age: 60
    intake: >-
      Leocadia Furtado, 60, cleans offices in New Bedford, Massachusetts, and came from Cape Verde as a young woman. She is widowed. Her 34-year-old son lives with her and does not work or contribute. Her daughters urged her to come.
    background: >-
      You paid off a three-decker house one night shift at a time. Nelson was sixteen when he found his father collapsed in the yard, and you have been making it up to him ever since. He is gentle, carries your groceries and always has a plan for next month. Your daughters, Zuleika and Ivone, say that you never let them get away with a thing. Family and church are what you have lived for. You came so they would stop asking.
    voice: >-
      You use plain, musical immigrant English, mostly in the present tense, and call the counselor dear. Challenged, you leave it to God or start talking about food.
    disclosure: somatic
    secrets:
      - Nelson was offered a job in Providence two years ago, and you never gave him the message because you did not want an empty house.
    approach: motivational interviewing
    visits:
      - events: >-
          Zuleika saw your bank statement and found Nelson's car payments on it. Easter lunch ended before the dessert came out.
        plan: >-
          Set aside what her daughters want and ask what she wants. Let her describe her son fully, including the good of having him home.
      - events: >-
          The cleaning company lost a building and cut your hours. Nelson painted the porch and borrowed three hundred dollars.
        plan: >-
          Explore both sides of the present arrangement in her words. Reflect her mixed reasons and do not use the language of enabling.
      - events: >-
          Your sister wrote asking you to spend the winter on the island. Ivone said she will not visit while her brother pays nothing.
        plan: >-
          Ask how she pictures her life and her son's in ten years. Let any gap between that picture and today speak for itself.
      - events: >-
          Nelson started seeing a woman named Crystal and is away most weekends. Your upstairs tenant gave notice, and the roof needs work.
        plan: >-
          Invite her to recall a time she was both firm and loving. Ask whether there is anything, however small, she would like to request of him.
      - events: >-
          The retirement office sent an estimate of your benefits. Nelson had a two-week warehouse trial and is waiting to hear back.
        plan: >-
          Sum up her own reasons for keeping or altering things. Respect either choice, and consider what she would like to tell her daughters.
